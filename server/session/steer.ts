// `mux switch` and `mux do`: a program in a session asks something of the client that drives it.
import { Failure } from '../../protocol/failure';
import type { Message } from '../../protocol/messages';
import type { DO, Params, SWITCH } from '../../protocol/requests';
import { checkSessionName } from '../../protocol/text';
import { Condition, timeLimit } from '../../protocol/wait';
import { hasRead } from '../link-read';
import { checkNesting } from './attach';
import type { PeerAttachment } from './attachment';
import { startingFolder } from './program';
import type { Sessions } from './sessions';

/** How long the client has to get there. Several round trips of a bad link. */
export const SWITCH_MS = 5000;

function driverOf(sessions: Sessions, id: string, ability: 'switches' | 'splits'): PeerAttachment {
  const { clients, name } = sessions.find(id);
  const { driver } = clients;
  if (!driver) throw new Failure('refused', `no client is showing session ${name}`, 'attach to it first');
  if (driver.request[ability]) return driver;
  throw new Failure('unsupported', `the client of session ${name} cannot do that`, 'attach with this version of `mux`');
}

/** A session that does not exist is left to the client to create, since a new one takes after its client. */
function destination(sessions: Sessions, driver: PeerAttachment, handle: string, cwd?: string): Message<'switch'> {
  const live = sessions.lookUp(handle);
  if (live) checkNesting(driver, live, sessions);
  const { id, name = checkSessionName(handle) } = live ?? sessions.saves.ended.lookUp(handle) ?? {};
  return id ? { id, name } : { name, cwd: cwd && startingFolder(cwd, driver.peer.grant.origin.env) };
}

/** Resolves once the client has taken the action, so that any later key follows it. */
export async function askClientTo(sessions: Sessions, { from, action }: Params<typeof DO>): Promise<void> {
  const { peer, id } = driverOf(sessions, from, 'splits');
  const inFocus = (member: string) => sessions.lookUp(member)?.clients.lookers.some((each) => each.peer === peer);
  if (!sessions.splits.membersWith(from).some(inFocus)) {
    throw new Failure('refused', 'neither this session nor its split has the focus', 'turn to it first');
  }
  peer.link.send('do', id, { action });
  if (await hasRead(peer.link, SWITCH_MS)) return;
  throw new Failure('timeout', 'the client has not answered', 'see what its terminal says');
}

/** Resolves once the client has that session in focus. */
export async function switchClient(sessions: Sessions, params: Params<typeof SWITCH>, signal: AbortSignal) {
  const driver = driverOf(sessions, params.from, 'switches');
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
