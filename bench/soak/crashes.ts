// Kills the daemon at random moments, while someone types, a script starts sessions, output floods and upgrades run.
import { setTimeout as sleep } from 'node:timers/promises';
import { daemonsOf, isAlive, until, type World } from '../../e2e/rig';
import { Recorder } from '../../e2e/rig/terminal/recorder';
import { signal } from '../../machine/processes/processes';
import { STEADY_MS } from '../../server/recovery/guard';
import { median } from '../measure';

const KILLS = 100;

/** After this many kills a daemon is left to run, so that recovery does not give up on a crash loop. */
const KILLS_IN_A_ROW = 4;

const random = (belowMs: number) => sleep(Math.random() * belowMs);

/** Resolves with whether every shell ran on, and no byte was typed twice. */
export async function survivesCrashes(world: World): Promise<boolean> {
  const recorder = new Recorder(world);
  const typist = world.term(['mux', '-s', 'typed', '--', ...recorder.argv]);
  await typist.expect('recording');
  await world.ok(['muxa', 'new', '--', 'sh', '-c', 'while :; do seq 20000; sleep 0.2; done']);
  const shells = (await world.status()).sessions.map(({ pid }) => pid);
  let running = true;
  const repeat = async (pauseMs: number, action: () => unknown) => {
    for (; running; await random(pauseMs)) await action();
  };
  let typed = 0;
  const background = Promise.all([
    repeat(6, () => typist.send(`${typed++} `)),
    repeat(3000, () => world.run(['muxd', 'upgrade'])),
    repeat(1500, async () => {
      const { status, stdout } = await world.run(['muxa', 'new', '--', 'bash']);
      if (status === 0) shells.push(JSON.parse(stdout).pid);
    }),
  ]);

  const outages: number[] = [];
  for (let kill = 1; kill <= KILLS; kill++) {
    // This also catches daemons that are starting, and both sides of an upgrade.
    await random(700);
    for (const pid of daemonsOf(world)) signal(pid, 'SIGKILL');
    if (kill % KILLS_IN_A_ROW > 0) continue;
    const began = performance.now();
    await until(async () => (await world.run(['muxd', 'status'])).status === 0, 'a daemon to take over');
    outages.push(performance.now() - began);
    await sleep(1.5 * STEADY_MS);
  }
  running = false;
  await background;

  typist.send('end');
  const numbers = (await recorder.through('end')).split(' ').slice(0, -1).map(Number);
  const repeated = numbers.filter((number, at) => !(number > (numbers[at - 1] ?? -1))).length;
  const listed = new Set((await world.status()).sessions.map(({ pid }) => pid));
  const lost = shells.filter((pid) => !isAlive(pid) || !listed.has(pid)).length;
  const held = lost === 0 && repeated === 0;
  console.log(
    `${held ? 'ok  ' : 'FAIL'} ${KILLS} kills: ${lost} of ${shells.length} shells lost; of ${typed} words, ${repeated} typed ` +
      `twice and ${typed - numbers.length} dropped; back in ${median(outages).toFixed(0)} ms, at worst ${Math.max(...outages).toFixed(0)}`,
  );
  return held;
}
