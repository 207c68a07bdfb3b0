// Timing, and the rows that a scenario reports.
import { type Machine, need, World } from '../e2e/rig';

export interface Row {
  work: string;
  ours: string;
  peer: string;
  ratio: string;
}

export interface Scenario {
  name: string;
  /** Each scenario gets a world of its own. */
  run(world: World): Promise<Row[]>;
}

/** Runs `work` in a new test world, and then ends every process that it started, even after Ctrl-C. */
export async function inNewWorld<Value>(work: (world: World) => Promise<Value>): Promise<Value> {
  const world = new World();
  const interrupted = () => world.close().finally(() => process.exit(130));
  process.once('SIGINT', interrupted);
  try {
    return await work(world);
  } finally {
    process.off('SIGINT', interrupted);
    await world.close();
  }
}

type Action = () => Promise<unknown>;

export async function timed(action: Action): Promise<number> {
  const began = performance.now();
  await action();
  return performance.now() - began;
}

export function median(values: number[]): number {
  return [...values].sort((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

/** The median of each measure. The measures take turns, so that noise affects all alike. */
export async function medians<const Measures extends (() => Promise<number>)[]>(rounds: number, ...measures: Measures) {
  const samples = measures.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, measure] of measures.entries()) samples[index]?.push(await measure());
  }
  return samples.map(median) as { [Index in keyof Measures]: number };
}

/** The median milliseconds of each action. */
export function race<const Actions extends Action[]>(rounds: number, ...actions: Actions) {
  const measures = actions.map((action) => () => timed(action));
  return medians(rounds, ...measures) as Promise<{ [Index in keyof Actions]: number }>;
}

export const figure = (value: number) => String(Number(value.toPrecision(value >= 100 ? 3 : 2)));
export const ms = (value: number) => `${figure(value)} ms`;

/** A row whose ratio is a speed, where higher is better. */
export function speedRow(work: string, ours: number, peer: string, theirs: number): Row {
  return { work, ours: ms(ours), peer: `${peer}: ${ms(theirs)}`, ratio: `${figure(theirs / ours)}x the speed` };
}

/** A row whose ratio is a time, for a peer that is close to the fastest possible. */
export function timeRow(work: string, ours: number, peer: string, theirs: number): Row {
  return { work, ours: ms(ours), peer: `${peer}: ${ms(theirs)}`, ratio: `${figure(ours / theirs)}x the time` };
}

export function plainRow(work: string, ours: string): Row {
  return { work, ours, peer: '', ratio: '' };
}

/** A tmux command line with mux's history length, and no status bar to draw. */
export function tmux(machine: Machine, ...args: string[]): string[] {
  const config = machine.write('tmux.conf', 'set -g history-limit 10000\nset -g status off\n');
  return [need('tmux'), '-S', `${machine.home}/tmux`, '-f', config, ...args];
}
