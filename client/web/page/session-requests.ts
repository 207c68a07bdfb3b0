// Creates, restarts, renames and ends sessions, with their dialogs and error messages.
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
import { askName, askNewSession, askRestartName, confirmEnd, isTaken, type NewSession } from './dialogs/dialogs';
import type { Entry } from './entries';
import type { HubConnection } from './hub-connection';
import type { Place, Starting } from './place';
import { showLastingNotice, showNotice } from './status/notices';

export interface RequestContext {
  readonly hub: HubConnection;
  readonly hosts: HostView[];
  readonly place: Place;
  /** The size for a new session. */
  readonly size: Size;
  go(place: Place, how?: { byUser: boolean }): void;
  /** Lets that host's login questions open at once, since the user is waiting for it. */
  expectLogin(host: number): void;
  /** Sends a session what was typed for it while it started. */
  deliver(session: SessionRef, starting: Starting): void;
  render(): void;
}

export class SessionRequests {
  readonly starting = new Set<Starting>();

  constructor(private readonly context: RequestContext) {}

  askNew(chosen: NewSession): void {
    const hosts = () => this.context.hosts;
    askNewSession(hosts, chosen, (choices) => this.create(choices));
  }

  create({ host, name }: NewSession): void {
    const { hub, size } = this.context;
    const made = hub.call(CREATE_SESSION, { host, name, size }).catch(messageOf);
    void this.start({ host, name }, made, () => this.askNew({ host, name }));
  }

  restart(session: SessionRef, name: string): void {
    const host = () => this.context.hosts[session.host];
    const describe = (error: unknown) =>
      hasCode(error, 'no_such_session') ? `The session ${name} has been restarted or erased` : messageOf(error);
    const restartAs = (newName: string | undefined) => {
      const made = this.context.hub.call(RESTART_SESSION, { ...session, name: newName }).catch(describe);
      void this.start({ host: session.host, name: newName ?? name }, made, () => this.restart(session, name));
    };
    if (isTaken(name, host())) askRestartName(name, host, restartAs);
    else restartAs(undefined);
  }

  askRename(entry: Entry): void {
    const rename = (name: string) =>
      this.context.hub
        .call(RENAME_SESSION, { ...entry.ref, name })
        .catch((error) => showNotice(`${entry.session.name} was not renamed to ${name}: ${messageOf(error)}`));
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

  /** Shows the session as starting, and opens it once it runs, unless the user has gone elsewhere meanwhile. */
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
      if (starting.typed) showLastingNotice('Dropped what was typed for the new session');
      starting.failure = { text: result, retry };
      if (!waiting) showNotice(`No session was started on ${where}: ${result}`);
    } else {
      if (waiting) context.go({ session: result, name: starting.name ?? 'New session' }, { byUser: false });
      else showNotice(`The new session on ${where} has started`);
      context.deliver(result, starting);
    }
    context.render();
  }
}
