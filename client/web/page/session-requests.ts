// Creates, restarts, renames and ends sessions, with the dialogs that go before and the words for what goes wrong.
import { hasCode, messageOf } from '../../../protocol/failure';
import type { Size } from '../../../protocol/fields';
import {
  CREATE_SESSION,
  END_SESSION,
  type HostView,
  keyOf,
  RENAME_SESSION,
  RESTART_SESSION,
  type SessionRef,
} from '../messages';
import { askName, askNewSession, confirmEnd, type NewSession } from './dialogs';
import type { Entry } from './entries';
import type { HubConnection } from './hub-connection';
import { notify } from './notices';
import type { Place, Starting } from './place';

export interface RequestContext {
  readonly hub: HubConnection;
  readonly hosts: HostView[];
  readonly place: Place;
  /** What a new session is given. */
  readonly size: Size;
  go(place: Place, how?: { byUser: boolean }): void;
  /** The user is waiting for that host, and so for any question of its login. */
  expectLogin(host: number): void;
  /** Sends a session what was typed for it while it started. */
  deliver(session: SessionRef, starting: Starting): void;
  render(): void;
}

export class SessionRequests {
  readonly starting = new Set<Starting>();

  constructor(private readonly context: RequestContext) {}

  askNew(chosen: NewSession): void {
    askNewSession(
      () => this.context.hosts,
      chosen,
      (choices) => this.create(choices),
    );
  }

  create({ host, name }: NewSession): void {
    const { hub, size } = this.context;
    const made = hub.call(CREATE_SESSION, { host, name, size }).catch(messageOf);
    void this.start({ host, name }, made, () => this.askNew({ host, name }));
  }

  restart(session: SessionRef, name: string): void {
    const describe = (error: unknown) =>
      hasCode(error, 'no_such_session') ? `the session ${name} has been restarted or erased` : messageOf(error);
    const made = this.context.hub.call(RESTART_SESSION, session).catch(describe);
    void this.start({ host: session.host, name }, made, () => this.restart(session, name));
  }

  askRename(entry: Entry): void {
    const rename = (name: string) =>
      this.context.hub
        .call(RENAME_SESSION, { ...entry.ref, name })
        .catch((error) => notify(`${entry.session.name} was not renamed to ${name}: ${messageOf(error)}`));
    askName(entry, rename);
  }

  askEnd(entry: Entry): void {
    const { context } = this;
    confirmEnd(entry, () => {
      const { place } = context;
      void context.hub.request(END_SESSION, entry.ref);
      if (place && 'session' in place && keyOf(place.session) === entry.key) context.go(undefined);
    });
  }

  /** The page shows that it is starting. Once it is there it opens, unless the user has gone elsewhere meanwhile. */
  private async start(starting: Starting, made: Promise<SessionRef | string>, retry: () => void): Promise<void> {
    const { context } = this;
    const place = { starting };
    this.starting.add(starting);
    context.go(place);
    context.expectLogin(starting.host);
    const result = await made;
    const waiting = context.place === place;
    const where = context.hosts[starting.host]?.label;
    this.starting.delete(starting);
    if (typeof result === 'string') {
      if (starting.typed) notify('dropped what was typed for the new session');
      starting.failure = { text: result, retry };
      if (!waiting) notify(`no session was started on ${where}: ${result}`);
    } else {
      if (waiting) context.go({ session: result, name: starting.name ?? 'New session' }, { byUser: false });
      else notify(`the new session on ${where} has started`);
      context.deliver(result, starting);
    }
    context.render();
  }
}
