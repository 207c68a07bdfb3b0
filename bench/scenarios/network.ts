// Latency over ssh and the other transports, on good links and bad.
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, Host, PROMPT, Relay, signerAt, type World } from '../../e2e/rig';
import { figure, median, medians, ms, type Row, race, type Scenario, speedRow, timed, timeRow, tmux } from '../measure';
import { Probe } from '../probe';
import { ENDLESS, FILL_HISTORY, plainLog } from '../workloads';
import { startUntil } from './output';

export const OVER_SSH = ['mux', '--transport', 'ssh', 'box'];

const sshWithTmux = (host: Host, ...args: string[]) => ['ssh', '-t', 'box', ...tmux(host, ...args)];

/** A host that is reached without the relay, whose overhead would hide the differences. */
export async function nearHost(world: World): Promise<Host> {
  const host = await Host.start(world);
  host.configure(`Port ${host.port}`);
  return host;
}

const transports: Scenario = {
  name: 'transports',
  async run(world) {
    const host = await nearHost(world);
    const file = plainLog(world, 5);
    const theirs = await Probe.shell(world, sshWithTmux(host, 'new'));
    const rows: Row[] = [];
    for (const name of ['ssh', 'ws', 'wss', 'quic'] as const) {
      const listener = name === 'ssh' ? undefined : await host.listen(name);
      const argv = listener ? ['mux', listener.url] : OVER_SSH;
      const ours = await Probe.shell(world, [...argv, '-s', name], { env: listener?.env });
      const [echo, peerEcho] = await race(
        1000,
        () => ours.echo(),
        () => theirs.echo(),
      );
      const cat = (probe: Probe) => () => probe.run(`\x15cat ${file}`);
      const [flood, peerFlood] = await race(3, cat(ours), cat(theirs));
      rows.push(timeRow(`Keystroke echo over ${name}`, echo, 'ssh with tmux', peerEcho));
      rows.push(speedRow(`\`cat\` of 5 MB over ${name}`, flood, 'ssh with tmux', peerFlood));
    }
    return rows;
  },
};

const connect: Scenario = {
  name: 'connect',
  async run(world) {
    const rttMs = 50;
    const host = await Host.start(world, { rttMs });
    const ways = [['mux', '-s', 'a', 'box'], sshWithTmux(host, 'new', '-As', 'a')] as const;
    const reach = (argv: readonly string[]) => () => startUntil(world, [...argv], PROMPT.trim());
    for (const argv of ways) await reach(argv)();
    const [ours, theirs] = await race(11, reach(ways[0]), reach(ways[1]));
    return [timeRow(`\`mux box\` to a prompt, at ${rttMs} ms`, ours, '`ssh -t box tmux attach`', theirs)];
  },
};

const switchWindow: Scenario = {
  name: 'switch',
  async run(world) {
    const rttMs = 100;
    await Host.start(world, { rttMs });
    const probe = await Probe.shell(world, OVER_SSH);
    const fill = (window: number) => probe.ask(`${FILL_HISTORY}; echo window-$((${window}+10))\r`, `window-1${window}`);
    await fill(0);
    await probe.ask('\x1cc', PROMPT.trim());
    await probe.settle(1000);
    await fill(1);
    let switches = 0;
    const [took] = await medians(11, async () => {
      await probe.settle(1000);
      return timed(() => probe.ask('\x1cn', `window-1${switches++ % 2}`));
    });
    const ratio = `${figure(took / rttMs)} round trips`;
    return [{ work: `A switch of window with full history, at ${rttMs} ms`, ours: ms(took), peer: '', ratio }];
  },
};

const interrupt: Scenario = {
  name: 'interrupt',
  async run(world) {
    const rttMs = 50;
    const host = await Host.start(world, { rttMs, bytesPerSecond: 250_000 });
    const roundTrips = async (argv: string[], rounds: number) => {
      const probe = await Probe.shell(world, argv);
      const samples: number[] = [];
      for (let round = 0; round < rounds; round++) {
        probe.send(`${ENDLESS}\r`);
        await sleep(2000 + 130 * round);
        samples.push((await timed(() => probe.ask('\x03', PROMPT))) / rttMs);
        await probe.settle();
      }
      return `${figure(median(samples))} round trips, from ${figure(Math.min(...samples))} to ${figure(Math.max(...samples))}`;
    };
    const ours = await roundTrips(OVER_SSH, 9);
    const peer = `ssh with tmux: ${await roundTrips(sshWithTmux(host, 'new'), 3)}`;
    return [{ work: `Ctrl-C in a flood, at ${rttMs} ms and 250 KB/s`, ours, peer, ratio: '' }];
  },
};

const agent: Scenario = {
  name: 'agent',
  async run(world) {
    const rttMs = 100;
    const host = await Host.start(world, { rttMs, bytesPerSecond: 1_000_000 });
    const { env } = await Agent.start(world, 'bench');
    const probe = await Probe.shell(world, [...OVER_SSH, '-A'], { env });
    const { agentSocket } = await host.session();
    const peer = world.term(['ssh', '-At', 'box'], { env });
    await peer.expect(PROMPT);
    const peerSocket = (await peer.variable('SSH_AUTH_SOCK')) ?? '';
    const list = (socket: string) => async () => {
      if ((await signerAt(socket)) !== 'bench') throw new Error('the agent did not answer');
    };
    const [ours, theirs] = await race(9, list(agentSocket), list(peerSocket));
    probe.send(`${ENDLESS}\r`);
    const [busy] = await medians(9, () => sleep(400).then(() => timed(list(agentSocket))));
    return [
      timeRow('An agent request, at 100 ms', ours, '`ssh -A`', theirs),
      { work: 'The same, under a flood', ours: ms(busy), peer: '', ratio: `${figure(busy / rttMs)} round trips` },
    ];
  },
};

const roam: Scenario = {
  name: 'roam',
  async run(world) {
    const far = world.machine('far');
    const { port, env } = await far.listen('wss');
    const host = await Host.start(world, { rttMs: 50 });
    const relay = await Relay.start(world, port, { rttMs: 50 });
    const probe = await Probe.shell(world, ['mux', `wss://127.0.0.1:${relay.port}`], { env });
    await Probe.shell(world, sshWithTmux(host, 'new'));
    let outages = 0;
    const redial = async () => {
      relay.down = true;
      relay.cut();
      // Each outage ends at another point of the client's back-off.
      await sleep(3000 + 200 * outages++);
      relay.down = false;
      const took = await timed(() => probe.run('true'));
      await probe.settle();
      return took;
    };
    const logInAgain = async () => {
      host.relay.cut();
      return timed(async () => {
        const again = new Probe(world, sshWithTmux(host, 'attach'));
        await again.see(PROMPT);
        await again.echo();
      });
    };
    const [ours, theirs] = await medians(5, redial, logInAgain);
    return [timeRow('Link restored to first echo, at 50 ms', ours, 'a new ssh with tmux', theirs)];
  },
};

export const NETWORK = [connect, switchWindow, transports, interrupt, agent, roam];
