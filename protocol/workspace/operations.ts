// The operations by which a client rearranges sessions. workspace-set.ts applies them.
//
// Operations name sessions, and not places, so those of two clients combine. Applying one twice has the effect of
// applying it once. A client can therefore send one again after a redial, and can show its effect before the daemon has
// answered.
import * as v from 'valibot';
import { flag, Size, shortText } from '../fields';
import { lazySchema } from '../lazy-schema';
import { LAYOUTS } from './split-layouts';
import { AXES, leavesOf, SplitTree } from './split-tree';

const session = shortText;
const axis = v.picklist(AXES);

export const Operation = lazySchema(() =>
  v.variant('kind', [
    /** Gives the second half of a session's tile to a session from another window. */
    v.object({ kind: v.literal('split'), session, axis, added: session }),
    /** Moves the border before a session's tile to this column or row, on a terminal of this size. */
    v.object({
      kind: v.literal('moveBorder'),
      session,
      axis,
      position: v.pipe(v.number(), v.safeInteger()),
      size: Size,
    }),
    /** Swaps two tiles, unless `session` is before `other` already. */
    v.object({ kind: v.literal('swap'), session, other: session }),
    v.object({ kind: v.literal('layout'), session, layout: v.picklist(LAYOUTS) }),
    /** Gives a session a window of its own, at the end of its workspace. */
    v.object({ kind: v.literal('breakOut'), session }),
    /** Puts all of a session's window to the right of the other session's window, so that the two become one. */
    v.object({ kind: v.literal('join'), session, other: session }),
    /** Moves a session or all of its window to the end of a workspace, which is created if it is missing. */
    v.object({ kind: v.literal('move'), session, wholeWindow: flag, workspace: shortText }),
    /** Makes one window of these sessions, in place of the first one's. */
    v.object({ kind: v.literal('arrange'), tree: SplitTree }),
  ]),
);
export type Operation = v.InferOutput<typeof Operation>;

/** The sessions that an operation names. */
export function sessionsIn(operation: Operation): string[] {
  if (operation.kind === 'arrange') return leavesOf(operation.tree);
  if (operation.kind === 'split') return [operation.session, operation.added];
  return 'other' in operation ? [operation.session, operation.other] : [operation.session];
}
