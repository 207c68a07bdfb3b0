// Connects the input router to the commands that it runs. A client loads all of this with its first input, after it has
// drawn its session.
import { runChord } from './actions/commands';
import type { CommandContext } from './command-context';
import { openScrollView } from './copy/enter';
import { InputRouter } from './input/input-router';

/** `full` is called when a session's input queue is full. */
export function routerFor(context: CommandContext, full: () => void): InputRouter {
  return new InputRouter(context.ui, {
    chord: (chord) => runChord(context, chord),
    restart: (tile) => context.tiles.restart(tile),
    openHistory: (tile) => openScrollView(context, tile),
    changed: (resized) => context.update(resized),
    notice: (text) => context.notice(text),
    full,
  });
}
