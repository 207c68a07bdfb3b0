// `mux switch`: has the client that drives one session turn to another.
import { Failure } from '../../protocol/failure';
import type { Message } from '../../protocol/messages';
import type { Params, SWITCH } from '../../protocol/requests';
import { checkSessionName } from '../../protocol/text';
import { Condition, timeLimit } from '../../protocol/wait';
import { checkNesting } from './attach';
import type { PeerAttachment } from './attachment';
import { startingFolder } from './program';
import type { Sessions } from './sessions';

/** How long the client has to get there. Several round trips of a bad link. */
export const SWITCH_MS = 5000;

function driverOf(sessions: Sessions, id: string): PeerAttachment {
  const { clients, name } = sessions.find(id);
  const { driver } = clients;
  if (!driver) throw new Failure('refused', `no client is showing session ${name}`, 'attach to it first');
  if (driver.request.switches) return driver;
  throw new Failure('unsupported', `the client of session ${name} cannot switch`, 'attach with this version of `mux`');
}

/** A session that does not exist is left to the client to create, since a new one takes after its client. */
function destination(sessions: Sessions, driver: PeerAttachment, handle: string, cwd?: string): Message<'switch'> {
  const live = sessions.lookUp(handle);
  if (live) checkNesting(driver, live, sessions);
  const { id, name = checkSessionName(handle) } = live ?? sessions.saves.ended.lookUp(handle) ?? {};
  return id ? { id, name } : { name, cwd: cwd && startingFolder(cwd, driver.peer.grant.env) };
}

/** Resolves once the client has that session in focus. */
export async function switchClient(sessions: Sessions, params: Params<typeof SWITCH>, signal: AbortSignal) {
  const driver = driverOf(sessions, params.from);
  const wanted = destination(sessions, driver, params.session, params.cwd);
  const hasArrived = () => sessions.lookUp(wanted.name)?.clients.lookers.some(({ peer }) => peer === driver.peer);
  const progress = new Condition();
  let overdue = false;
  const cancel = timeLimit(SWITCH_MS, signal, () => {
    overdue = true;
    progress.notify();
  });
  sessions.events.on('change', progress.notify);
  driver.peer.link.send('switch', driver.id, wanted);
  await progress.until(() => overdue || hasArrived());
  sessions.events.off('change', progress.notify);
  cancel();
  if (overdue)
    throw new Failure('timeout', `the client has not turned to ${wanted.name}`, 'see what its terminal says');
}
