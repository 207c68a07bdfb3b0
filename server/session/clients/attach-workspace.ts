// What an attach means for a whole workspace: which session it lands in, and which lost sessions come back with it.
import type { EndedRecord } from '../../../machine/saved/records';
import { currentWindow, membersOf, sessionsOf, withOnly } from '../../../protocol/workspace/workspace';
import type { Services } from '../../services';
import { SHUTDOWN_MS } from '../saving/ended';
import { isLost } from '../saving/restore';

/**
 * The session where the user last was in the named workspace. With `mayRestore` that may be a lost one, and in a workspace
 * where nothing runs or was lost, one that has exited. Undefined if the workspace has no such session.
 */
export function sessionOfWorkspace(
  name: string,
  { sessions, saves, workspaces }: Services,
  { sees, mayRestore }: { sees(id: string): boolean; mayRestore: boolean },
): string | undefined {
  const workspace = workspaces.stored.named(name.normalize('NFC'));
  const restorable = (id: string) => (mayRestore ? saves.ended.get(id) : undefined);
  const runsOrWasLost = (id: string) => sessions.get(id) !== undefined || restorable(id)?.end.reason === 'lost';
  const only = (wanted: (id: string) => unknown) => workspace && withOnly(workspace, (id) => sees(id) && !!wanted(id));
  const usable = only(runsOrWasLost) ?? only(restorable);
  return usable && currentWindow(usable).active;
}

/**
 * The lost sessions of this one's workspace. If it was itself restored, `endedAt` is when it had ended. A shutdown may
 * have ended the others at that moment too, without the daemon ever learning of it.
 */
export function lostWith(session: string, { saves, workspaces }: Services, endedAt = -Infinity) {
  const place = workspaces.stored.placeOf(session);
  const records = (place ? sessionsOf(place.workspace) : []).flatMap((id) => saves.ended.get(id) ?? []);
  const lost = records.filter((record) => isLost(record) || Math.abs(record.end.at - endedAt) < SHUTDOWN_MS);
  const sharesWindow = ({ id }: EndedRecord) => place && membersOf(place.window).includes(id);
  return { inWindow: lost.filter(sharesWindow), elsewhere: lost.filter((record) => !sharesWindow(record)) };
}
