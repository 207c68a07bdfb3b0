// Puts real clients and a real daemon through every kind of frame, and keeps what passed between them.
import { appendFileSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { pack } from '../../protocol/codec';
import { FrameDecoder } from '../../protocol/frame';
import { MESSAGES, RAW } from '../../protocol/messages';
import {
  exchange,
  FakeAgent,
  freePort,
  Host,
  type Machine,
  PROMPT,
  serve,
  serveEcho,
  signerAt,
  until,
  type World,
} from '../rig';

/** A file in the world's home, which every program of a recording runs first. */
export const PRELOAD = 'preload.cjs';

/** Of each raw type on each link. A flood is all alike. */
const RAW_KEPT = 3;

const NAMES = new Map<number, string>([
  ...Object.entries(MESSAGES).map(([name, { type }]): [number, string] => [type, name]),
  ...Object.entries(RAW).map(([name, type]): [number, string] => [type, name]),
]);

export interface Recorded {
  link: number;
  from: 'client' | 'daemon';
  name: string;
  type: number;
  id: number;
  payload: Uint8Array;
}

/** A socket that leads to the machine's daemon, and notes each frame. */
async function tap(machine: Machine, frames: Recorded[]): Promise<string> {
  let links = 0;
  const note = (socket: Socket, link: number, from: Recorded['from']) => {
    const decoder = new FrameDecoder();
    socket.on('data', (bytes) => {
      decoder.push(bytes);
      for (let frame = decoder.next(); frame; frame = decoder.next()) {
        const name = NAMES.get(frame.type) ?? '';
        const alike = frames.filter((each) => each.link === link && each.from === from && each.name === name);
        if (name in MESSAGES || name === 'part' || alike.length < RAW_KEPT) frames.push({ link, from, name, ...frame });
      }
    });
  };
  const path = machine.site.freshPath('tap');
  const carry = (client: Socket) => {
    const daemon = connect(machine.socket).on('error', () => client.destroy());
    note(client, ++links, 'client');
    note(daemon, links, 'daemon');
    client.pipe(daemon).pipe(client);
  };
  await serve(machine.site, carry, path);
  return path;
}

async function exercise(world: World, host: Host, sock: string, seen: (name: string) => Promise<unknown>) {
  const [agent, echo, port] = [await FakeAgent.start(world), await serveEcho(world), await freePort()];
  const mux = ['--sock', sock, '-s', 'demo'];
  const forwards = ['-L', `${port}:localhost:${echo.port}`, '-R', `${await freePort()}:localhost:${echo.port}`];
  const term = await world.attach(['-A', ...mux, ...forwards], { env: agent.env, answers: true });
  const small = await world.attach(mux, { cols: 40, rows: 10 });
  await term.ok(String.raw`printf '\a\033]52;c;aGk=\a' >/dev/tty`);
  const { agentSocket } = await host.session('demo');
  await signerAt(agentSocket);
  await exchange(port, Buffer.alloc(1024 * 1024));
  await small.detach();
  term.resize(90, 30);
  await until(async () => (await host.session('demo')).cols === 90);
  term.type('seq 100000; echo done-$?');
  await term.expect('done-0');
  await world.ok(['muxa', 'capture', ...mux, '--history', '--ansi']);
  await world.ok(['muxa', 'run', ...mux, 'echo ran']);
  term.chord('[');
  await world.run(['muxa', 'wait', ...mux, '--for', 'never', '--timeout', '0.2']);
  term.send('q');
  await seen('input_ack');
  term.chord('c');
  await term.expect(PROMPT);
  await term.detach();

  await (await world.attach([...mux, '--transport', 'ssh', 'box'])).detach();
  // A proxy that lends its pipes to the daemon takes the link away from the tap, so the next one sees none to lend.
  appendFileSync(join(world.home, PRELOAD), "require('node:fs').Stats.prototype.isFIFO = () => false;\n");
  const moving = await world.attach([...mux, 'box']);
  await seen('moved');
  await moving.detach();
  const last = await world.attach(mux);
  await signerAt(agentSocket);
  await world.term(['mux', '--sock', sock, '--', 'no-such-program']).exited();
  await world.ok(['muxa', 'new', '--sock', sock, '--env', `LARGE=${'x'.repeat(70_000)}`, '--', 'true']);
  last.type('exit 3');
  await last.exited();
}

export async function recordFrames(world: World): Promise<Record<string, Uint8Array>> {
  const { USER, NODE_OPTIONS } = world.env;
  const preamble = `unset MAIL LOGNAME OLDPWD; export USER=${USER} NODE_OPTIONS='${NODE_OPTIONS}'`;
  const host = await Host.start(world, { preamble });
  Object.assign(host.env, { USER, NODE_OPTIONS });
  await host.ok(['muxa', 'new', '-s', 'demo']);
  const frames: Recorded[] = [];
  const seen = (name: string) => until(() => frames.some((frame) => frame.name === name), `a frame "${name}"`);
  await exercise(world, host, await tap(host, frames), seen);
  const missing = [...NAMES.values()].filter((name) => !frames.some((frame) => frame.name === name));
  console.log(`recorded ${frames.length} frames, and none of these kinds: ${missing.join(', ')}`);
  return { 'frames.gz': pack(frames) };
}
