// For tests of splits: a terminal with one, and where its tiles are.
import type { Machine, StartOptions } from '../machine';
import { until } from '../wait';
import type { Term, TermOptions } from './term';

export const SPLIT_SIZE = { cols: 101, rows: 20 };

/** Attaches, and presses the prefix with each of `keys`. The first session is `main`, and its splits `main/1.2` and so on. */
export async function withSplits(
  machine: Machine,
  keys: string,
  args: string[] = [],
  options?: StartOptions & TermOptions,
) {
  const term = await machine.attach(['-s', 'main', ...args], { ...SPLIT_SIZE, screen: true, ...options });
  for (const key of keys) term.chord(key);
  await term.ok('true');
  return term;
}

/** Waits until the sessions have these sizes, written as `main 50x19, 1.2 50x19`. Names leave out `main/`. */
export async function sized(machine: Machine, wanted: string): Promise<void> {
  let found = '';
  const look = async () => {
    found = (await machine.status()).sessions
      .map(({ name, cols, rows }) => `${name.replace('main/', '')} ${cols}x${rows}`)
      .join(', ');
    return found.split(', ').sort().join() === wanted.split(', ').sort().join();
  };
  await until(look, () => `the sizes ${wanted}, and not ${found}`);
}

/** The name of the session that keys go to. */
export async function focusOf(machine: Machine, term: Term): Promise<string | undefined> {
  const id = await term.variable('MUX_SESSION');
  return (await machine.status()).sessions.find((session) => session.id === id)?.name;
}

/** An SGR mouse report for a cell counted from 0. Button 32 is a drag, and 64 and 65 are the wheel. */
export function mouse(button: number, x: number, y: number, end: 'M' | 'm' = 'M'): string {
  return `\x1b[<${button};${x + 1};${y + 1}${end}`;
}
