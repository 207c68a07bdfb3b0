// The daemon's running sessions, by id and by name.

import { EventEmitter } from 'node:events';
import type { Attention } from '../../protocol/attention';
import { Failure } from '../../protocol/failure';
import type { Placement } from '../../protocol/workspace/workspace';
import type { Session } from './session';

/** Each costs three descriptors and a thread. Far above what a person or a fleet keeps. */
export const SESSIONS_MAX = 2000;

export function noSuchSession(idOrName: string): Failure {
  return new Failure('no_such_session', `there is no session ${idOrName}`, [['mux', 'ls'], ' lists the sessions']);
}

export function tagMismatch(session: { name: string; tags: Record<string, string> }, tags: Record<string, string>) {
  const [key, value] = Object.entries(tags).find(([name, wanted]) => session.tags[name] !== wanted) ?? [];
  const summary = `session ${session.name} does not have the tag ${key}=${value}, and was left as it is`;
  return new Failure('tag_mismatch', summary, ['see ', ['muxa', 'ls']]);
}

export interface Arrival {
  /** It has just been created, and has had no output or agent request. Otherwise an earlier daemon had it. */
  isNew: boolean;
  /** That daemon has saved all of it. */
  onDisk: boolean;
  placement?: Placement;
  /** Gives it a place that no `placement` describes. */
  place?(session: Session): void;
}

interface SessionsEvents {
  added: [Session, Arrival];
  /** Something that a listing shows of this session has changed, or it has been added or removed. */
  change: [Session];
  raised: [Session, Attention];
  /** Its program status has changed. */
  status: [Session];
}

export class Sessions {
  readonly events = new EventEmitter<SessionsEvents>().setMaxListeners(0);
  hasHadAny = false;
  private readonly byId = new Map<string, Session>();
  private readonly byName = new Map<string, Session>();

  get count(): number {
    return this.byId.size;
  }

  all(): Session[] {
    return [...this.byId.values()];
  }

  get(id: string): Session | undefined {
    return this.byId.get(id);
  }

  isTaken(name: string): boolean {
    return this.byName.has(name);
  }

  lookUp(idOrName: string): Session | undefined {
    const [byId, byName] = [this.byId.get(idOrName), this.byName.get(idOrName.normalize('NFC'))];
    if (byId && byName && byId !== byName) {
      throw new Failure('ambiguous', `${idOrName} is one session's id and another's name`, "use the second one's id");
    }
    return byId ?? byName;
  }

  find(idOrName: string): Session {
    const session = this.lookUp(idOrName);
    if (!session) throw noSuchSession(idOrName);
    return session;
  }

  checkFree(name: string): void {
    if (this.isTaken(name)) throw new Failure('exists', `there is a session ${name} already`, 'choose another name');
  }

  add(session: Session, arrival: Arrival): void {
    this.byId.set(session.id, session);
    this.byName.set(session.name, session);
    this.hasHadAny = true;
    const changed = () => this.events.emit('change', session);
    session.events.on('change', changed).on('attention', changed).on('title', changed).on('activity', changed);
    session.events.on('raised', (attention) => this.events.emit('raised', session, attention));
    session.events.on('status', changed).on('status', (isNew) => isNew && this.events.emit('status', session));
    this.events.emit('added', session, arrival);
    changed();
  }

  remove(session: Session): void {
    this.byId.delete(session.id);
    this.byName.delete(session.name);
  }

  rename(session: Session, name: string): void {
    this.checkFree(name);
    this.byName.delete(session.name);
    this.byName.set(name, session);
    session.setName(name);
  }
}
