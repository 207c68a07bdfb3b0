// The session that a page has open to work in. It outlives the page's link, so a new link just goes on.
import { toText } from '../../../protocol/bytes';
import { type Size, sameSize } from '../../../protocol/fields';
import { type Input, unseen } from '../../../protocol/input';
import type { TerminalReport } from '../../../protocol/screen';
import type { Attachment, AttachmentEvents, Ending } from '../../core/attachment';
import { describeExit } from '../../core/ending';
import { keyOf, type PageMessage, type WorkView } from '../messages';
import { Feed } from './feed';
import type { Host } from './host';
import type { Mailbox } from './mailbox';
import type { PageLink } from './page-link';
import type { Drawing } from './painter';

/** How long after the last keystroke a page that was behind is still painted. A flood stops well within it. */
const HURRY_MS = 1000;

/** Ctrl-C. */
const INTERRUPT = 0x03;

export type Open = Extract<PageMessage, { type: 'open' }>;

function describe(ending: Ending): string {
  return 'failure' in ending ? ending.failure.message : `the session ${describeExit(ending.status)}`;
}

export class Work {
  readonly number: number;
  private readonly attachment: Attachment;
  private readonly feed = new Feed();
  private readonly view: WorkView = { offers: false, cropped: false };
  private link: PageLink | undefined;
  private size: Size;
  /** The user has chosen this session or acted in it. Until then it is only shown, as after a reload. */
  private claimed: boolean;
  /** The offset of the next input byte. */
  private input = 0;
  private interruptedAt = Number.NEGATIVE_INFINITY;
  private hurrying: NodeJS.Timeout | undefined;

  constructor(
    private readonly host: Host,
    private readonly mailbox: Mailbox,
    { work, session, size, active }: Open,
  ) {
    this.number = work;
    this.size = size;
    this.claimed = active;
    const view = { kind: active ? 'stream' : 'none', ...size } as const;
    this.attachment = host.client.attach({ id: session.id, view }, this.events(keyOf(session)));
  }

  connect(link: PageLink, { received, size, active }: Open, resumed: boolean): void {
    this.link = link;
    link.send({ type: 'opened', work: this.number, resumed, input: this.input });
    if (resumed) {
      this.feed.resume(received);
      this.resize(size, active);
    }
    this.offer();
    this.send();
  }

  disconnect(): void {
    this.link = undefined;
    this.offer();
  }

  close(): void {
    this.link = undefined;
    clearTimeout(this.hurrying);
    this.attachment.detach();
  }

  type(piece: Input): void {
    const bytes = unseen(piece, this.input);
    if (bytes.length === 0) return;
    this.input += bytes.length;
    if (piece.typed && !this.claimed) this.resize(this.size, true);
    if (piece.typed) this.host.client.retry();
    if (this.view.ended || this.attachment.type(bytes, piece.typed)) this.confirmInput();
    if (!piece.typed) return;
    if (bytes.includes(INTERRUPT)) this.interruptedAt = performance.now();
    this.hurrying?.refresh();
    this.hurry();
  }

  resize(size: Size, active: boolean): void {
    if (!sameSize(size, this.size)) this.feed.painter.resized();
    this.size = size;
    this.claimed ||= active;
    this.chooseView(active);
  }

  report(terminal: TerminalReport): void {
    this.attachment.report(terminal);
  }

  drawn(offset: number): void {
    this.feed.confirm(offset);
    this.send();
  }

  /** An unclaimed session of another size is shown as a tile, which cannot resize it. */
  private chooseView(active: boolean): void {
    const { session } = this.attachment;
    if (!this.claimed && !session) return;
    const fits = session && sameSize(this.host.session(session.id) ?? session, this.size);
    const full = this.hurrying ? 'screen' : 'stream';
    this.attachment.setView({ kind: this.claimed || fits ? full : 'tile', ...this.size }, { active });
  }

  /** Keys are offered only while the page is there to show it. */
  private offer(): void {
    this.attachment.offer(this.link && !this.view.ended ? this.host.agent : undefined);
    this.tell({ offers: this.attachment.agent !== undefined });
  }

  /** What a key does should not wait behind a flood. So the present is painted, and the history follows later. */
  private hurry(): void {
    if (this.hurrying || !this.feed.behind || this.view.ended) return;
    this.hurrying = setTimeout(() => this.calmDown(), HURRY_MS);
    this.feed.skip();
    this.chooseView(false);
    this.attachment.redraw({ blank: true });
  }

  /** The history must not get in front of a present that the page has yet to show. */
  private calmDown(): void {
    if (!this.feed.drained) {
      this.hurrying?.refresh();
      return;
    }
    this.hurrying = undefined;
    this.chooseView(false);
  }

  private confirmInput(): void {
    this.link?.send({ type: 'taken', work: this.number, offset: this.input });
  }

  private show(drawing: Drawing): void {
    const cropped = drawing.kind === 'screen' && !sameSize(drawing.screen.size, this.size);
    if (cropped !== this.view.cropped) this.tell({ cropped });
    this.feed.push(drawing);
    this.send();
    // A flood comes in bursts, and Ctrl-C may have fallen between two.
    if (performance.now() - this.interruptedAt < HURRY_MS / 2) this.hurry();
  }

  private send(): void {
    const next = () => this.link && this.feed.take();
    for (let piece = next(); piece; piece = next()) this.link?.sendOutput(this.number, piece);
    this.attachment.setPaused(this.feed.behind);
  }

  private tell(changes: Partial<WorkView>): void {
    Object.assign(this.view, changes);
    this.mailbox.post('work', () => ({ type: 'work', work: this.number, view: this.view }));
  }

  private events(key: string): AttachmentEvents {
    const { mailbox } = this;
    return {
      attached: (_, resumed) => {
        if (!resumed) this.chooseView(false);
        this.offer();
      },
      snapshot: (bytes) => this.show({ kind: 'snapshot', bytes }),
      output: (bytes) => this.show({ kind: 'output', bytes }),
      screen: (screen) => this.show({ kind: 'screen', screen }),
      drained: () => this.confirmInput(),
      bell: () => mailbox.post(`bell ${key}`, () => ({ type: 'bell', key })),
      notice: (text) => mailbox.notify(text),
      clipboard: (sequence) => {
        const base64 = toText(sequence).replace(/^\x1b\]52;\w*;|\x07$|\x1b\\$/g, '');
        mailbox.post('clipboard', () => ({ type: 'clipboard', base64 }));
      },
      ended: (ending) => this.tell({ ended: describe(ending), offers: false }),
    };
  }
}
