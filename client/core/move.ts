// Reads where a person wants a session or a window to go, for `mux move` and for its chords.
import { usageFailure } from '../../protocol/failure';
import { checkWorkspaceName } from '../../protocol/names';
import type { Operation } from '../../protocol/workspace/operations';

export interface PlacedSession {
  id: string;
  workspace: string;
  /** Its window's place in that workspace, from 1. */
  window: number;
}

/**
 * `WORKSPACE` is a new window there. `WORKSPACE:N` is that window, and `N` alone is a window of the session's own
 * workspace. So a workspace whose name is a number is written with a colon after it.
 */
export function moveOperation(
  destination: string,
  { session, wholeWindow }: { session: PlacedSession; wholeWindow: boolean },
  all: PlacedSession[],
): Operation {
  const [, name = '', number] =
    /^(.*?)(?::(\d*))?$/s.exec(/^\d+$/.test(destination) ? `:${destination}` : destination) ?? [];
  const workspace = name ? checkWorkspaceName(name) : session.workspace;
  if (!number) {
    if (workspace === session.workspace && !wholeWindow) return { kind: 'breakOut', session: session.id };
    return { kind: 'move', session: session.id, wholeWindow, workspace };
  }
  const other = all.findLast((each) => each.workspace === workspace && each.window === Number(number));
  if (!other) throw usageFailure(`workspace ${workspace} has no window ${number}`, `write ${workspace}: for a new one`);
  if (wholeWindow) return { kind: 'join', session: session.id, other: other.id };
  return { kind: 'split', session: other.id, axis: 'columns', added: session.id };
}
