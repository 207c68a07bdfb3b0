// The output that the benchmark has programs print. It is the same on every run.
import type { Machine } from '../e2e/rig';
import { SIZE } from './probe';

const WORDS = 'building linking warning: unused variable src/server.c:120 0x7f3a9c in the of test passed'.split(' ');

/** Prints without end, and does not compress. */
export const ENDLESS = 'base64 /dev/urandom';

/** Fills a default history. */
export const FILL_HISTORY = "seq -f 'this is line %g of a history that is full' 12000";

type Pick = (below: number) => number;

function file(machine: Machine, megabytes: number, piece: (pick: Pick) => string): string {
  let state = 1;
  const pick = (below: number) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
  const pieces: string[] = [];
  for (let size = 0; size < megabytes * 1e6; size += pieces.at(-1)?.length ?? 0) pieces.push(piece(pick));
  return machine.write(machine.site.freshPath('output'), pieces.join(''));
}

const words = (pick: Pick, count: number) => Array.from({ length: count }, () => WORDS[pick(WORDS.length)] ?? '');
const coloured = (pick: Pick) => (word: string) => `\x1b[${pick(2)};3${1 + pick(7)}m${word}\x1b[0m`;

export function plainLog(machine: Machine, megabytes = 20): string {
  return file(machine, megabytes, (pick) => `${words(pick, 4 + pick(12)).join(' ')}\n`);
}

export function colouredLog(machine: Machine, megabytes = 20): string {
  return file(
    machine,
    megabytes,
    (pick) =>
      `${words(pick, 4 + pick(12))
        .map(coloured(pick))
        .join(' ')}\n`,
  );
}

/** Whole screens drawn by cursor movement, as by a monitor or an editor. None of it can be skipped. */
export function redraws(machine: Machine, megabytes = 10): string {
  const row = (pick: Pick, index: number) =>
    `\x1b[${index + 1};1H${words(pick, 7).map(coloured(pick)).join(' ')}\x1b[K`;
  return file(machine, megabytes, (pick) => Array.from({ length: SIZE.rows }, (_, index) => row(pick, index)).join(''));
}
