// The tiles that one page has in view. A tile only watches: it has no input, no agent and no say in the size.
import type { Size } from '../../../protocol/fields';
import { type Screen, screenUpdate } from '../../../protocol/screen';
import type { Attachment, WantedView } from '../../core/attachment';
import { tileSize } from '../limits';
import { keyOf, type SessionRef } from '../messages';
import type { Host } from './host';
import type { Mailbox } from './mailbox';

function viewOf(session: Size): WantedView {
  return { kind: 'tile', ...tileSize(session) };
}

export class Tiles {
  private wanted: SessionRef[] = [];
  private readonly attachments = new Map<string, Attachment>();

  constructor(
    private readonly hosts: Host[],
    private readonly mailbox: Mailbox,
  ) {}

  show(sessions: SessionRef[]): void {
    this.wanted = sessions;
    this.refresh();
  }

  /** Follows the sessions as they come, go and change size. */
  refresh(): void {
    const unwanted = new Map(this.attachments);
    for (const ref of this.wanted) {
      const host = this.hosts[ref.host];
      const session = host?.session(ref.id);
      if (!host || !session) continue;
      const key = keyOf(ref);
      unwanted.delete(key);
      const attachment = this.attachments.get(key);
      if (attachment) attachment.setView(viewOf(session));
      else this.attachments.set(key, this.attach(host, ref, viewOf(session)));
    }
    for (const [key, attachment] of unwanted) {
      attachment.detach();
      this.forget(key);
    }
  }

  private attach(host: Host, ref: SessionRef, view: WantedView): Attachment {
    const key = keyOf(ref);
    let sent: Screen | undefined;
    const changesTo = (screen: Screen) => {
      const update = screenUpdate(0, sent, screen);
      sent = screen;
      return update;
    };
    return host.client.attach(
      { id: ref.id, view, readOnly: true },
      {
        screen: (screen) => this.mailbox.post(`tile ${key}`, () => ({ type: 'tile', key, update: changesTo(screen) })),
        bell: () => this.mailbox.post(`bell ${key}`, () => ({ type: 'bell', key })),
        ended: () => this.forget(key),
      },
    );
  }

  private forget(key: string): void {
    this.attachments.delete(key);
    this.mailbox.cancel(`tile ${key}`);
  }
}
