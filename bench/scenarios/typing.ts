// Typing at a shell's prompt on a slow link, beside mosh.
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { Host, need, PROMPT, type World } from '../../e2e/rig';
import { freePort } from '../../e2e/rig/network/sockets';
import { UdpRelay } from '../../e2e/rig/network/udp-relay';
import { type Scenario, timeRow } from '../measure';
import { Probe } from '../probe';
import { OVER_SSH } from './network';

const RTT_MS = 200;
const BETWEEN_KEYS_MS = 90;

/** A character that shows this soon was predicted, and not echoed by the host. */
const AT_ONCE_MS = 40;

/** No character occurs twice in a line, or in the prompt, so its first appearance is its echo. */
const LINES = ['#THEQUICKBROWN', '#jumpdfoxlazy', '#013456789SVG', '#wvtsrqnkihgc'];

async function mosh(world: World, host: Host): Promise<Probe> {
  const port = await freePort();
  const said = await host.ok([need('mosh-server', 'mosh'), 'new', '-i', '127.0.0.1', '-p', `${port}`, '--', 'bash']);
  const relay = await UdpRelay.start(world, port, { rttMs: RTT_MS });
  const env = { MOSH_KEY: /MOSH CONNECT \d+ (\S+)/.exec(said)?.[1] ?? '' };
  return Probe.shell(world, [need('mosh-client', 'mosh'), '127.0.0.1', `${relay.port}`], { env });
}

/** Types a line at a steady pace, and returns the milliseconds until each key was first drawn. */
async function echoDelays(probe: Probe, line: string): Promise<number[]> {
  const unseen = new Map<string, number>();
  const delays: number[] = [];
  probe.onOutput = (bytes) => {
    for (const key of stripVTControlCharacters(bytes.toString())) {
      const sentAt = unseen.get(key);
      if (sentAt && unseen.delete(key)) delays.push(performance.now() - sentAt);
    }
  };
  for (const key of line) {
    unseen.set(key, performance.now());
    probe.send(key);
    await sleep(BETWEEN_KEYS_MS);
  }
  await probe.settle(2 * RTT_MS);
  if (unseen.size > 0) throw new Error(`never saw ${[...unseen.keys()].join('')}`);
  probe.send('\r');
  await probe.settle(2 * RTT_MS);
  return delays;
}

const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;
const atOnce = (delays: number[]) => `${Math.round(100 * mean(delays.map((delay) => Number(delay < AT_ONCE_MS))))}%`;

export const TYPING: Scenario = {
  name: 'typing',
  async run(world) {
    const host = await Host.start(world, { rttMs: RTT_MS });
    host.write('.bashrc', `PS1='${PROMPT} '\n`);
    const probes = { ours: await Probe.shell(world, [...OVER_SSH, '--', 'bash']), theirs: await mosh(world, host) };
    // Both learn the round trip from this line.
    for (const probe of Object.values(probes)) await echoDelays(probe, '#A');
    const [ours, theirs]: [number[], number[]] = [[], []];
    for (const line of LINES) {
      ours.push(...(await echoDelays(probes.ours, line)));
      theirs.push(...(await echoDelays(probes.theirs, line)));
    }
    return [
      { work: `Keys shown at once, at ${RTT_MS} ms`, ours: atOnce(ours), peer: `mosh: ${atOnce(theirs)}`, ratio: '' },
      timeRow('Their mean echo', mean(ours), 'mosh', mean(theirs)),
    ];
  },
};
