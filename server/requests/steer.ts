// `mux switch` and `mux do`: a program in a session asks something of the client that drives it.

import { Failure } from '../../protocol/failure';
import type { Message } from '../../protocol/messages';
import { checkSessionName } from '../../protocol/names';
import type { DO, Params, SWITCH } from '../../protocol/requests';
import { Condition, timeLimit } from '../../protocol/wait';
import { currentWindow, membersOf } from '../../protocol/workspace/workspace';
import type { Services } from '../services';
import { checkNesting } from '../session/clients/attach';
import type { PeerAttachment } from '../session/clients/attachment';
import { hasRead } from '../session/clients/link-read';
import { startingFolder } from '../session/launch/program';
import type { Session } from '../session/session';
import type { Sessions } from '../session/sessions';

/** How long the client has to get there. Several round trips of a bad link. */
export const SWITCH_MS = 5000;

function driverOf(sessions: Sessions, id: string): PeerAttachment {
  const { clients, name } = sessions.find(id);
  const { driver } = clients;
  if (!driver) throw new Failure('refused', `no client is showing session ${name}`, 'attach to it first');
  if (driver.request.showsWindows) return driver;
  throw new Failure('unsupported', `the client of session ${name} cannot do that`, 'attach to it with `mux`');
}

/** A session that does not exist is left to the client to create, since a new one takes after its client. */
function destination(
  { sessions, saves, workspaces }: Services,
  driver: PeerAttachment,
  wanted: string,
  cwd?: string,
): Message<'switch'> {
  const workspace = workspaces.running.named(wanted) ?? workspaces.stored.named(wanted);
  const handle = workspace ? currentWindow(workspace).active : wanted;
  const live = sessions.lookUp(handle);
  if (live) checkNesting(driver, live, sessions);
  const { id, name = checkSessionName(handle) } = live ?? saves.ended.lookUp(handle) ?? {};
  return id ? { id, name } : { name, cwd: cwd && startingFolder(cwd, driver.peer.grant.origin.env) };
}

/** The attachments that have a session of this one's window in focus. */
function lookersAtWindow({ sessions, workspaces }: Services, session: string): PeerAttachment[] {
  const window = workspaces.running.placeOf(session)?.window;
  return (window ? membersOf(window) : []).flatMap((member) => sessions.get(member)?.clients.lookers ?? []);
}

/** A program has split a session's tile. As in tmux, the new tile gets the focus in that window. */
export function focusNewTile(services: Services, { id, name, ended }: Session, split: string): void {
  const { sessions, workspaces } = services;
  const driver = sessions.get(split)?.clients.driver;
  const looker = lookersAtWindow(services, id).find(
    ({ peer, request }) => peer === driver?.peer && request.showsWindows,
  );
  if (ended) return;
  workspaces.focus(id, { inWindowOnly: true });
  looker?.peer.workspaceFeed?.flush();
  looker?.peer.link.send('switch', looker.id, { id, name });
}

/** Resolves once the client has taken the action, so that any later key follows it. */
export async function askClientTo(services: Services, { from, action }: Params<typeof DO>): Promise<void> {
  const { peer, id } = driverOf(services.sessions, from);
  if (!lookersAtWindow(services, from).some((looker) => looker.peer === peer)) {
    throw new Failure('refused', 'neither this session nor its split has the focus', 'turn to it first');
  }
  peer.link.send('do', id, { action });
  await confirmRead(peer);
}

async function confirmRead({ link }: PeerAttachment['peer']): Promise<void> {
  if (await hasRead(link, SWITCH_MS)) return;
  throw new Failure('timeout', 'the client has not answered', 'see what its terminal says');
}

/** Resolves once the client has that session in focus. */
export async function switchClient(services: Services, params: Params<typeof SWITCH>, signal: AbortSignal) {
  const { sessions } = services;
  const driver = driverOf(sessions, params.from);
  if (params.target !== undefined) {
    const { session: name, cwd, target } = params;
    driver.peer.link.send('switch', driver.id, { name: checkSessionName(name), cwd, target });
    return confirmRead(driver.peer);
  }
  const wanted = destination(services, driver, params.session, params.cwd);
  const lookers = () => lookersAtWindow(services, sessions.lookUp(wanted.name)?.id ?? '');
  const hasArrived = () => lookers().some(({ peer }) => peer === driver.peer);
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
