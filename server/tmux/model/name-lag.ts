// tmux renames a window at most twice a second. So after `select-pane` leaves a pane that has just printed, the window goes
// by that pane's program a little longer. A tool that builds a window, selects a pane and reads the name relies on that.
import type { Session } from '../../session/session';
import type { Pane, TmuxWindow } from './view';

const NAME_INTERVAL_MS = 500;

/** By the process of the pane that was selected. */
const lags = new WeakMap<Session, { left: string; until: number }>();

/** Call it before `pane` becomes active. */
export function lagName(pane: Pane): void {
  const { active } = pane.window;
  if (active === pane) return;
  const now = performance.now();
  // Output brings a rename within one interval, and the next rename is then an interval away.
  if (now - active.process.outputAt < 2 * NAME_INTERVAL_MS)
    lags.set(pane.process, { left: active.id, until: now + NAME_INTERVAL_MS });
  else lags.delete(pane.process);
}

/** The pane that a window's automatic name is taken from. */
export function namingPane({ active, panes }: TmuxWindow): Pane {
  const lag = lags.get(active.process);
  return (lag && performance.now() < lag.until && panes.find(({ id }) => id === lag.left)) || active;
}
