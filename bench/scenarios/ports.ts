// Forwarded ports: their throughput, and what a transfer costs typing.
import { once } from 'node:events';
import { connect } from 'node:net';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, Host, serve, type World } from '../../e2e/rig';
import { figure, ms, race, type Scenario, speedRow } from '../measure';
import { Probe } from '../probe';
import { nearHost, OVER_SSH } from './network';

/** Resolves once the far end has read it all and hung up. */
async function upload(port: number, megabytes: number): Promise<void> {
  const piece = Buffer.alloc(1_000_000, 'data');
  const socket = connect(port, '127.0.0.1').resume();
  Readable.from(Array.from({ length: megabytes }, () => piece)).pipe(socket);
  await once(socket, 'close');
}

/** A shell whose client forwards a new port to a server that discards what it gets. */
async function forwarding(world: World, [program = '', ...args]: string[]) {
  const sink = await serve(world, (socket) => socket.resume().on('end', () => socket.end()));
  const port = await freePort();
  return { port, probe: await Probe.shell(world, [program, '-L', `${port}:127.0.0.1:${sink.port}`, ...args]) };
}

const throughput: Scenario = {
  name: 'ports',
  async run(world) {
    await nearHost(world);
    const transfer = async (argv: string[]) => {
      const { port } = await forwarding(world, argv);
      return () => upload(port, 200);
    };
    const direct = await transfer(['mux', '-s', 'direct', '--transport', 'wss', 'box']);
    const [wss, ssh, theirs] = await race(5, direct, await transfer(OVER_SSH), await transfer(['ssh', '-t', 'box']));
    return [
      speedRow('200 MB through `-L`, on the direct link', wss, '`ssh -L`', theirs),
      speedRow('The same, staying on ssh', ssh, '`ssh -L`', theirs),
    ];
  },
};

const typing: Scenario = {
  name: 'ports-echo',
  async run(world) {
    const rttMs = 50;
    await Host.start(world, { rttMs, bytesPerSecond: 1_000_000 });
    // A predicted echo would hide the link's delay.
    world.writeSettings('predict: never\n');
    const echoUnderTransfer = async (argv: string[]) => {
      const { port, probe } = await forwarding(world, argv);
      upload(port, 30).catch(() => {});
      await sleep(2000);
      return (await race(7, () => probe.echo()))[0];
    };
    const [ours, theirs] = [await echoUnderTransfer(OVER_SSH), await echoUnderTransfer(['ssh', '-t', 'box'])];
    const work = 'Echo while `-L` fills 50 ms and 1 MB/s';
    return [{ work, ours: ms(ours), peer: `\`ssh -L\`: ${ms(theirs)}`, ratio: `${figure(ours / rttMs)} round trips` }];
  },
};

export const PORTS = [throughput, typing];
