// The shape of the mouse pointer (OSC 22). kitty keeps a stack of shapes for each screen; other terminals keep one shape.
import { OSC, ST } from '../codes';

export const POINTER = 22;

/** The depth that kitty's protocol asks of a terminal. */
export const POINTER_STACK_MAX = 16;

/** The shape that was set, which is empty for the terminal's own, and then those that were pushed. */
export type PointerStack = string[];

const command = (data: string) => `${OSC}${POINTER};${data}${ST}`;

export function changePointer(stack: PointerStack, data: string): PointerStack {
  const [, operation, names = ''] = /^([=<>]?)([\w,-]{0,256})$/.exec(data) ?? [];
  const [own = '', ...pushed] = stack;
  if (operation === undefined) return stack;
  if (operation === '<') return pushed.length > 0 ? stack.slice(0, -1) : stack;
  if (operation === '>') return [own, ...[...pushed, ...names.split(',').filter(Boolean)].slice(-POINTER_STACK_MAX)];
  return [...stack.slice(0, -1), names];
}

export function replayPointer([own, ...pushed]: PointerStack): string {
  return (own ? command(own) : '') + (pushed.length > 0 ? command(`>${pushed.join(',')}`) : '');
}

/** A terminal that ignores an empty name is left with `text`, which is its usual shape. */
export function undoPointer([own, ...pushed]: PointerStack): string {
  return command('<').repeat(pushed.length) + (own ? command('text') + command('') : '');
}
