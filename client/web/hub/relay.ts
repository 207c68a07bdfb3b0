// Relays the attachments of every page over the hub's one link to a daemon.
//
//     page <- its own link -> hub <- one link, one login -> daemon
//
// The hub resumes nothing and confirms nothing: the page and the daemon do that between themselves, by the attachment's
// token and offsets. When either link ends, the page dials again and attaches again, as any client does.
//
// Each frame from a page is decoded, checked and encoded anew under an id of the hub's, so that nothing from a browser
// can end the link that other pages share. A page cannot create a session this way, and its offers and channel frames
// have no handler. The hub offers its own agent, to the one session that the page has open.

import { Failure, hasTrait } from '../../../protocol/failure';
import { decodeInput, newInput } from '../../../protocol/input';
import { answerChaff } from '../../../protocol/link/chaff';
import { malformed } from '../../../protocol/link/frame';
import type { Link } from '../../../protocol/link/link';
import { type Draft, PROTOCOL_FIELDS, SUSPEND, type View } from '../../../protocol/messages';
import type { SessionInfo } from '../../../protocol/session';
import { formatTarget, type Target } from '../../../protocol/target';
import { AgentPump } from '../../core/agent/pump';
import { InputPacer } from '../../core/attachment/input-pacer';
import type { LinkUser } from '../../core/client';
import type { Connection } from '../../core/route/handshake';
import { PAGE_ATTACHMENTS_MAX } from '../limits';
import { RelayQueue } from './relay-queue';

export interface RelayOptions {
  target: Target;
  /** The agent to offer to sessions that are opened to work in. */
  agent?: string;
  /** Where -A was given and found no agent. */
  whyNoAgent?: string;
}

export const AGENT_GONE = 'your ssh agent has stopped; start it at the same socket, or run muxweb again';

interface Relayed {
  /** Its id on the daemon's link. */
  id: number;
  page: Link;
  /** Its id on the page's link. */
  pageId: number;
  token: string;
  readOnly: boolean;
  /** It is open to work in, and so is offered the agent whenever the hub has one that answers. */
  inUse: boolean;
  offers: boolean;
  queue: RelayQueue;
  /** Once the daemon has accepted: the session, and the input offsets as the daemon has them. */
  input?: { session: SessionInfo; expected: number; confirmed: number };
}

/** Makes frame handlers that act on the attachment which `find` gives for the frame's id, and skip any other frame. */
function handlerFor(find: (id: number) => Relayed | undefined) {
  return <Payload>(action: (relayed: Relayed, payload: Payload) => unknown) =>
    (id: number, payload: Payload) => {
      const relayed = find(id);
      if (relayed) action(relayed, payload);
    };
}

export class DaemonRelay implements LinkUser {
  private readonly byId = new Map<number, Relayed>();
  private readonly pages = new Set<Link>();
  private nextId = 1;
  private current: (Connection & { pump: AgentPump; pacer: InputPacer }) | undefined;
  private failure: Failure | undefined;

  constructor(
    private readonly options: RelayOptions,
    private readonly agentAnswers = () => true,
  ) {}

  /** Whether any page has a session of this daemon open, and may type there. */
  get inUse(): boolean {
    return [...this.byId.values()].some(({ inUse }) => inUse);
  }

  get hasAgent(): boolean {
    return this.options.agent !== undefined && this.agentAnswers();
  }

  /** Call it when `agentAnswers` has changed. */
  renewOffers(): void {
    for (const relayed of this.byId.values()) this.setInUse(relayed, relayed.inUse);
  }

  connect(connection: Connection): void {
    const { link } = connection;
    const toPage = handlerFor((id) => this.byId.get(id));
    const pump = new AgentPump(connection.channels, this.options.target, {
      sessionName: (id) => this.byId.get(id)?.input?.session.name ?? '',
      agentFor: (id) => (this.byId.get(id)?.offers ? this.options.agent : undefined),
      notify: toPage(({ page, pageId }, text: string) => page.send('notice', pageId, { text })),
    });
    const pacer = new InputPacer(link, this.options.target.kind !== 'local');
    this.current = { ...connection, pump, pacer };
    link.handle({
      attached: toPage((relayed, message) => {
        relayed.input = { session: message.session, expected: message.input, confirmed: message.input };
        relayed.readOnly ||= message.readOnly;
        if (relayed.readOnly) this.setInUse(relayed, false);
        relayed.page.send('attached', relayed.pageId, message);
      }),
      input_ack: toPage(({ page, pageId, input }, message) => {
        if (input) input.confirmed = message.offset;
        page.send('input_ack', pageId, message);
      }),
      notice: toPage(({ page, pageId }, { text, needsOffer }) => {
        const why = this.options.agent ? AGENT_GONE : (this.options.whyNoAgent ?? 'start muxweb with -A to offer them');
        page.send('notice', pageId, { text: needsOffer ? `a program asked for your ssh keys; ${why}` : text });
      }),
      renamed: toPage(({ page, pageId, input }, message) => {
        if (input) input.session = { ...input.session, name: message.name };
        page.send('renamed', pageId, message);
      }),
      echoing: toPage(({ id, page, pageId }, message) => {
        pacer.onEchoing(id, message);
        page.send('echoing', pageId, message);
      }),
      output: toPage(({ queue }, payload) => queue.pushBytes('output', payload)),
      snapshot_data: toPage(({ queue }, payload) => queue.pushBytes('snapshot_data', payload)),
      snapshot: toPage(({ queue }, header) => queue.pushSnapshot(header)),
      screen: toPage(({ queue }, update) => queue.pushScreen(update)),
      bell: toPage(({ queue }) => queue.ring()),
      clipboard: toPage(({ queue }, { sequence }) => queue.copy(sequence)),
      exit: toPage((relayed, message) => this.finish(relayed, 'exit', message)),
      refused: toPage((relayed, message) => this.finish(relayed, 'refused', message)),
    });
  }

  /** Each page first gets what is waiting for it, which may be a session's last output and its exit status. */
  disconnect(heardAt: number): void {
    const all = [...this.byId.values()];
    this.current = undefined;
    this.byId.clear();
    for (const page of this.pages) {
      page.send('relay_lost', 0, { silentMs: Math.max(Date.now() - heardAt, 0) });
      const sent = all.flatMap((relayed) => (relayed.page === page ? relayed.queue.drained() : []));
      void Promise.all(sent).then(() => page.close(new Failure('lost', 'the link to the daemon has ended')));
    }
    this.pages.clear();
  }

  close(failure: Failure | undefined): void {
    this.failure = failure;
  }

  /** Throws while there is no link to the daemon. The page is told why, and decides whether to dial again. */
  serve(page: Link): void {
    const { current, failure, options } = this;
    if (!current) throw failure ?? new Failure('unreachable', `${formatTarget(options.target)} cannot be reached`);
    this.relay(page, current);
  }

  private relay(page: Link, { link, daemon, pacer }: Connection & { pacer: InputPacer }): void {
    const own = () => [...this.byId.values()].filter((relayed) => relayed.page === page);
    const toDaemon = handlerFor((pageId) => own().find((each) => each.pageId === pageId));
    const offerFor = (relayed: Relayed, { kind }: View) => {
      const inUse = !relayed.readOnly && kind !== 'none';
      for (const other of inUse ? own() : []) if (other !== relayed) this.setInUse(other, false);
      this.setInUse(relayed, inUse);
    };
    page.handle({
      attach: (pageId, request) => {
        if (link.closed) return;
        const { token, id: session, view, readOnly, input } = request;
        const full = own().length >= PAGE_ATTACHMENTS_MAX;
        if (session === undefined || full || own().some((each) => each.pageId === pageId))
          throw malformed('a bad attach');
        const id = this.nextId++;
        const queue = new RelayQueue(page, pageId, view.serial, (bytes) => link.send('output_ack', id, { bytes }));
        const relayed = { id, page, pageId, token, readOnly, inUse: false, offers: false, queue };
        this.byId.set(id, relayed);
        const offers = this.hasAgent && !readOnly && view.kind !== 'none';
        link.send('attach', id, {
          token,
          id: session,
          create: 'never',
          view,
          readOnly,
          input,
          offers,
          paces: true,
          relayed: true,
        });
        relayed.offers = offers;
        offerFor(relayed, view);
      },
      view: toDaemon((relayed, view) => {
        link.send('view', relayed.id, view);
        offerFor(relayed, view);
      }),
      input: toDaemon(({ id, input, queue }, payload) => {
        if (!input) throw malformed('input before its attach was accepted');
        const piece = decodeInput(payload);
        const bytes = newInput(piece, input.expected, input.confirmed);
        if (bytes.length > 0) pacer.send(id, { ...piece, offset: input.expected, bytes });
        input.expected += bytes.length;
        if (piece.typed) queue.typed();
      }),
      terminal: toDaemon(({ id }, report) => link.send('terminal', id, report)),
      output_ack: toDaemon(({ queue }, { bytes }) => queue.acknowledge(bytes)),
      detach: toDaemon((relayed) => {
        this.forget(relayed);
        link.sendRaw('detach', relayed.id);
      }),
    });
    answerChaff(page);
    this.pages.add(page);
    page.onClose((failure) => {
      this.pages.delete(page);
      for (const relayed of own()) {
        const suspends = hasTrait(failure, 'resumable') && !relayed.readOnly;
        this.forget(relayed);
        link.sendRaw('detach', relayed.id, suspends ? SUSPEND : undefined);
      }
    });
    page.send('hello', 0, { version: daemon.version, ...PROTOCOL_FIELDS });
  }

  private setInUse(relayed: Relayed, inUse: boolean): void {
    const offers = inUse && this.hasAgent;
    relayed.inUse = inUse;
    if (offers === relayed.offers) return;
    relayed.offers = offers;
    this.current?.link.sendRaw(offers ? 'agent_offer' : 'agent_withdraw', relayed.id);
    if (!offers) this.current?.pump.withdraw(relayed.id);
  }

  private finish<Name extends 'exit' | 'refused'>(relayed: Relayed, name: Name, message: Draft<Name>): void {
    this.setInUse(relayed, false);
    // The page answers with `detach`, which frees the attachment here and in the daemon.
    void relayed.queue.drained().then(() => relayed.page.send(name, relayed.pageId, message));
  }

  private forget(relayed: Relayed): void {
    this.setInUse(relayed, false);
    this.byId.delete(relayed.id);
    this.current?.pacer.forget(relayed.id);
    relayed.queue.clear();
  }
}
