// Serves the directory; see protocol/directory.ts.
//
// A change only notes a session's id. Rows are made when the link has room, and one is sent if it differs from the last
// that was sent. So a client that does not read costs an entry for each session, however much happens meanwhile.

import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { DIRECTORY, type DirectoryRow, type Scope } from '../../protocol/directory';
import { Failure, ignoringErrors } from '../../protocol/failure';
import { latestOnly, type Request, type Responder } from '../../protocol/link/responder';
import { untilAborted } from '../../protocol/wait';
import { laptopsOf } from '../laptop/relay';
import type { Peer } from '../link/peer';
import type { Services } from '../services';
import { refreshAll } from '../session/refresh';
import type { Session } from '../session/session';
import { SESSIONS_MAX } from '../session/sessions';

/** The least time between two events. A program can change its title or notify at any rate. */
const EVENT_GAP_MS = 100;

/** For the scope `activity`: the pause between two looks, which is at least `rest` times as long as the last one took. */
const LOOK = { ms: 500, rest: 8 };

/** What a session had when it ended. Its record on disk may lack the attention, and it may have no record. */
type LastWords = Pick<DirectoryRow, 'name' | 'attention'>;

class Subscription {
  /** A digest of the last row that was sent for each session that still exists. */
  private readonly sent = new Map<string, string>();
  private readonly unsent = new Map<string, LastWords | undefined>();
  private timer: NodeJS.Timeout | undefined;
  private sentAt: number | undefined;

  constructor(
    private readonly peer: Peer,
    private readonly services: Services,
    private readonly scope: Scope,
    private readonly request: Request<typeof DIRECTORY>,
  ) {}

  async run(): Promise<void> {
    const { sessions, saves } = this.services;
    const { signal } = this.request;
    const visible = () => sessions.all().filter(({ id }) => this.peer.grant.sees(id));
    if (this.scope === 'activity') await Promise.all([refreshAll(visible()), this.services.ports.refresh()]);

    const send = latestOnly(this.peer.link, () => signal.aborted || this.send());
    const changed = (id: string, last?: LastWords) => {
      this.note(id, last);
      this.timer ??= setTimeout(send, Math.max((this.sentAt ?? 0) + EVENT_GAP_MS - performance.now(), 0));
    };
    const onSession = ({ id, name, ended, attention }: Session) =>
      changed(id, ended ? { name, attention: attention.list } : undefined);
    for (const { id } of [...sessions.all(), ...saves.ended.all()]) this.note(id);
    sessions.events.on('change', onSession);
    saves.ended.events.on('change', changed);
    send();
    try {
      for (let tookMs = 0; this.scope === 'activity'; ) {
        await sleep(Math.max(LOOK.ms, tookMs * LOOK.rest), undefined, { signal });
        const began = performance.now();
        await refreshAll(visible().filter(({ activity }) => activity.due));
        tookMs = performance.now() - began;
      }
      await untilAborted(signal);
    } finally {
      sessions.events.off('change', onSession);
      saves.ended.events.off('change', changed);
      clearTimeout(this.timer);
    }
  }

  /** Of the sessions that came and went while the client was not reading, only so many are remembered. */
  private note(id: string, last = this.unsent.get(id)): void {
    const { sessions, saves } = this.services;
    if (!this.peer.grant.sees(id)) return;
    if (this.unsent.size < SESSIONS_MAX || this.sent.has(id) || sessions.get(id) || saves.ended.get(id))
      this.unsent.set(id, last);
    else this.unsent.delete(id);
  }

  private send(): void {
    const rows = Array.from(this.unsent, ([id, last]) => this.rowOf(id, last)).filter((row) => this.isNews(row));
    const first = this.sentAt === undefined;
    this.unsent.clear();
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!first && rows.length === 0) return;
    this.sentAt = performance.now();
    this.request.emit({ rows, home: first ? ignoringErrors(homedir) : undefined });
  }

  private rowOf(id: string, last: LastWords | undefined): DirectoryRow {
    const { sessions, saves, workspaces } = this.services;
    const [session, record, full] = [sessions.get(id), saves.ended.get(id), this.scope !== 'brief'];
    if (session) {
      const { name, attention, activity, clients, status, model } = session;
      const isAttached = [...clients.attachments].some(({ peer }) => peer === this.peer);
      const attached = isAttached
        ? {
            foreground: activity.foreground,
            programs: activity.programs,
            signer: clients.pickSigner().signer?.label,
            reports: status.reports,
          }
        : undefined;
      const shown =
        ((full || attached || status.current?.state === 'blocked') && status.shown(model.title)) || undefined;
      const answers = session.ports.length > 0 && laptopsOf(this.services, id)[0] === this.peer;
      const portsToOffer = answers ? session.ports : undefined;
      return {
        id,
        name,
        fate: 'live',
        attention: attention.list,
        attached,
        status: shown,
        portsToOffer,
        live: full ? session.info() : undefined,
      };
    }
    if (!record) return { id, name: '', fate: 'gone', attention: [], ...last };
    const attention = (record.seen ? [] : last?.attention) ?? saves.ended.privateFacts(record).attention ?? [];
    const ended = full ? saves.ended.describe(record, workspaces.stored.placeOf(id)?.workspace.name) : undefined;
    return { id, name: record.name, fate: 'ended', attention, ended };
  }

  /** Whether to send the row. If so, it is recorded as sent. */
  private isNews(row: DirectoryRow): boolean {
    const before = this.sent.get(row.id);
    const inScope = row.attention.length > 0 || row.attached || row.status || row.portsToOffer || row.live || row.ended;
    if (!before && !inScope) return false;
    const digest = createHash('sha256').update(JSON.stringify(row)).digest('base64');
    if (row.fate === 'gone') this.sent.delete(row.id);
    else this.sent.set(row.id, digest);
    return digest !== before;
  }
}

export function serveDirectory(responder: Responder, peer: Peer, services: Services): void {
  let current: AbortSignal | undefined;
  responder.serve(DIRECTORY, ({ scope }, request) => {
    if (current?.aborted === false) throw new Failure('busy', 'this link follows the directory already');
    current = request.signal;
    return new Subscription(peer, services, scope, request).run();
  });
}
