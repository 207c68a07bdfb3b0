// A client's copy of one daemon's directory of sessions, which lasts across redials. See protocol/directory.ts.
import type { Attention } from '../../protocol/attention';
import { DIRECTORY, type DirectoryRow, type Scope } from '../../protocol/directory';
import { asFailure, type Failure } from '../../protocol/failure';
import type { EventOf } from '../../protocol/requests';
import type { EndedSession, SessionInfo } from '../../protocol/session';
import type { LinkUser } from './client';
import type { Connection } from './route/handshake';

/**
 * After changes of this many characters, the client subscribes again and so replaces its copy. That bounds the copy
 * whatever a daemon sends. It is some ten thousand rows, so the cost is small beside that of the changes.
 */
export const CHANGES_MAX = 4 * 1024 * 1024;

/** What an event from the daemon has changed of the sessions' attention. */
export interface AttentionNews {
  /** The live sessions that had attention before this client's first link. */
  found: DirectoryRow[];
  raised: { row: DirectoryRow; attention: Attention }[];
  /** Session ids. */
  cleared: string[];
}

export interface SessionList {
  sessions: SessionInfo[];
  ended: EndedSession[];
  home?: string;
}

export class Directory implements LinkUser {
  /** By session id. None is `gone`. */
  rows = new Map<string, DirectoryRow>();
  /** Why the daemon has refused or ended the subscription. A lost link is the client's to report. */
  failure: Failure | undefined;
  /** The last rows of sessions that are gone. One may still be listed as ended, and its attention is then not new. */
  private gone = new Map<string, DirectoryRow>();
  private home: string | undefined;
  private connection: Connection | undefined;
  private subscription: AbortController | undefined;
  /** Whether any subscription has had its first event, and whether the present one has. */
  private begun = false;
  private current = false;

  constructor(
    private scope: Scope,
    /** Called after each event from the daemon, and without news when the subscription fails. */
    private readonly changed: (news?: AttentionNews) => void,
  ) {}

  /** Undefined in the scope `brief`, and until the daemon has answered on this link and in this scope. */
  get list(): SessionList | undefined {
    if (!this.current || this.scope === 'brief') return undefined;
    const rows = [...this.rows.values()];
    const sessions = rows.flatMap(({ live }) => live ?? []);
    return { sessions, ended: rows.flatMap(({ ended }) => ended ?? []), home: this.home };
  }

  setScope(scope: Scope): void {
    if (scope === this.scope) return;
    this.scope = scope;
    if (this.connection) this.connect(this.connection);
  }

  connect(connection: Connection): void {
    this.disconnect();
    this.connection = connection;
    this.subscription = new AbortController();
    const { signal } = this.subscription;
    let room = CHANGES_MAX;
    const onEvent = (event: EventOf<typeof DIRECTORY>) => {
      if (this.current) room -= JSON.stringify(event.rows).length;
      this.changed(this.apply(event));
      if (room < 0 && !signal.aborted) this.connect(connection);
    };
    connection.caller.call(DIRECTORY, { scope: this.scope }, { signal, onEvent }).catch((error) => {
      if (signal.aborted) return;
      this.failure = asFailure(error);
      this.changed();
    });
  }

  disconnect(): void {
    this.subscription?.abort();
    this.connection = this.failure = undefined;
    this.current = false;
  }

  private apply({ rows, home }: EventOf<typeof DIRECTORY>): AttentionNews {
    const { begun } = this;
    const attentionOf = (id: string) => (this.rows.get(id) ?? this.gone.get(id))?.attention ?? [];
    const raised = (begun ? rows : []).flatMap((row) =>
      row.attention
        .filter((one) => !attentionOf(row.id).some((known) => isSame(known, one)))
        .map((attention) => ({ row, attention })),
    );
    const touched = this.current ? rows.map(({ id }) => id) : [...this.rows.keys()];
    const hasAttention = (id: string) => Boolean(this.rows.get(id)?.attention.length);
    const hadAttention = touched.filter(hasAttention);
    if (!this.current) [this.rows, this.gone, this.home] = [new Map(), new Map(), home];
    for (const row of rows) {
      (row.fate === 'gone' ? this.gone : this.rows).set(row.id, row);
      if (row.fate === 'gone') this.rows.delete(row.id);
    }
    this.begun = this.current = true;
    const found = begun ? [] : rows.filter(({ id, fate }) => fate === 'live' && hasAttention(id));
    return { found, raised, cleared: hadAttention.filter((id) => !hasAttention(id)) };
  }
}

function isSame(a: Attention, b: Attention): boolean {
  return a.kind === b.kind && a.at === b.at && a.text === b.text;
}
