// Which erasures of the normal screen put it into history. The page's terminal follows the same rule.
import type { Point } from '../../protocol/fields';

/** The lines of text in most prompts. */
const PROMPT_LINES = 2;

/**
 * `kind` is the parameter of ED. A shell redraws a prompt at the top by erasing from the first cell, which is not a
 * real clear, so that counts only if the screen holds more than a prompt.
 */
export function clearsScreen(kind: number | undefined, { x, y }: Point, linesOfText: () => number): boolean {
  return kind === 2 || (kind === 0 && x + y === 0 && linesOfText() > PROMPT_LINES);
}
