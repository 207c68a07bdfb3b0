// One screen's stack of flags in the kitty keyboard protocol. Its first entry is what holds when nothing is pushed.
import { CSI } from '../codes';
import { KEYBOARD_STACK_MAX } from '../limits';
import type { Sequence } from '../sequence';

const ALL_FLAGS = 0x1f;

export function currentFlags(stack: readonly number[]): number {
  return stack.at(-1) ?? 0;
}

export function changeFlags(stack: readonly number[], sequence: Sequence): number[] {
  const flags = sequence.param(0) & ALL_FLAGS;
  if (sequence.name === '[>u') return [...stack, flags].toSpliced(1, stack.length > KEYBOARD_STACK_MAX ? 1 : 0);
  if (sequence.name === '[<u') {
    const kept = stack.length - (sequence.param(0) || 1);
    return kept > 0 ? stack.slice(0, kept) : [0];
  }
  const how = sequence.param(1);
  const current = currentFlags(stack);
  return [...stack.slice(0, -1), how === 2 ? current | flags : how === 3 ? current & ~flags : flags];
}

export function replayFlags([base, ...pushed]: readonly number[]): string {
  return (base ? `${CSI}=${base}u` : '') + pushed.map((flags) => `${CSI}>${flags}u`).join('');
}

export function undoFlags([base, ...pushed]: readonly number[]): string {
  return (pushed.length > 0 ? `${CSI}<${pushed.length}u` : '') + (base ? `${CSI}=0u` : '');
}
