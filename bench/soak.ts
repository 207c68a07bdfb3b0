// `npm run soak [-- MINUTES]`: measures a daemon's longest delays under the largest workloads, and kills a daemon a
// hundred times. Then it keeps a daemon busy, and checks for leaks. `npm run soak -- NAME...` runs only the named
// parts.
import { descriptorCount, memoryMb, type World } from '../e2e/rig';
import { messageOf } from '../protocol/failure';
import { inNewWorld, median } from './measure';
import { survivesCrashes } from './soak/crashes';
import { Exercises } from './soak/exercises';
import { measureDelays, WORKLOADS } from './soak/largest';

const DEFAULT_MINUTES = 10;
const PROGRESS_MS = 15_000;

/** A heap grows and shrinks by this much without any leak. */
const MEMORY_SLACK_MB = 25;

interface Sample {
  descriptors: number;
  memory: number;
}

const sample = (pid: number): Sample => ({ descriptors: descriptorCount(pid), memory: memoryMb(pid) });

/**
 * Compares memory in the last quarter with the second, when caches have filled. Descriptors are compared by their
 * minimum, since one may be about to close.
 */
function judge(who: string, samples: Sample[]): boolean {
  const quarter = Math.ceil(samples.length / 4);
  const [early, late] = [samples.slice(quarter, 2 * quarter), samples.slice(-quarter)];
  const fewest = (some: Sample[]) => Math.min(...some.map(({ descriptors }) => descriptors));
  const usual = (some: Sample[]) => Math.round(median(some.map(({ memory }) => memory)));
  const [began, ended] = [fewest(samples.slice(0, quarter)), fewest(late)];
  const held = ended <= began && usual(late) <= usual(early) + MEMORY_SLACK_MB;
  const figures = `${began} to ${ended} descriptors, ${usual(early)} to ${usual(late)} MB`;
  console.log(`${held ? 'ok  ' : 'FAIL'} ${who}: ${figures}`);
  return held;
}

/** An upgrade would hide a leak, so upgrades run only in the first third, and one daemon serves the rest. */
async function soak(world: World, minutes: number): Promise<boolean> {
  const exercises = await Exercises.prepare(world);
  const first = await exercises.daemon();
  const samples: Record<'upgrading' | 'steady' | 'parent', Sample[]> = { upgrading: [], steady: [], parent: [] };
  const began = Date.now();
  const share = () => (Date.now() - began) / (minutes * 60_000);
  for (let rounds = 1, reportedAt = began; share() < 1 || samples.steady.length < 4; rounds++) {
    const phase = share() < 1 / 3 || rounds <= 4 ? 'upgrading' : 'steady';
    if (phase === 'upgrading') await exercises.upgrade();
    await exercises.round();
    const now = sample(await exercises.daemon());
    samples[phase].push(now);
    samples.parent.push(sample(first));
    if (Date.now() - reportedAt < PROGRESS_MS) continue;
    reportedAt = Date.now();
    const figures = `${now.descriptors} descriptors, ${Math.round(now.memory)} MB`;
    console.error(`${Math.round(share() * 100)}%: round ${rounds}, ${phase}, ${figures}`);
  }
  const { upgrading, steady, parent } = samples;
  return [
    judge(`the daemon, over ${upgrading.length} upgrades`, upgrading),
    judge(`the last daemon, over ${steady.length} rounds`, steady),
    judge('the first daemon, as a parent', parent),
    await exercises.leftNothing(),
  ].every(Boolean);
}

/** Each part resolves with whether it passed. */
const PARTS: Record<string, (world: World) => Promise<boolean>> = { crashes: survivesCrashes };
for (const [name, workload] of Object.entries(WORKLOADS)) {
  PARTS[name] = (world) => measureDelays(world, workload).then(() => true);
}

async function main(words: string[]): Promise<number> {
  const named = words.length > 0 && words.every((word) => word in PARTS);
  const minutes = Number(words[0] ?? DEFAULT_MINUTES);
  if (!named && !(minutes > 0)) {
    const choices = Object.keys(PARTS).join(', ');
    console.error(`soak: cannot run "${words.join(' ')}"; give a number of minutes, or some of ${choices}`);
    return 2;
  }
  const chosen = Object.entries(PARTS).flatMap(([name, part]) => (!named || words.includes(name) ? part : []));
  let status = 0;
  try {
    for (const part of named ? chosen : [...chosen, (world: World) => soak(world, minutes)]) {
      if (!(await inNewWorld(part))) status = 1;
    }
    return status;
  } catch (error) {
    console.error(`soak: ${messageOf(error)}`);
    return 1;
  }
}

main(process.argv.slice(2)).then((status) => process.exit(status));
