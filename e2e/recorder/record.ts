// Records this version's fixtures from its real programs: `node scripts/run-ts.mjs e2e/recorder/record.ts`.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { version } from '../../package.json';
import { CHECKOUT, Installation, until, World } from '../rig';
import { PRELOAD, recordFrames } from './frames';

/** Stands for the world's folder. It has the same length, so that no length in a frame changes. */
const DEMO_FOLDER = '/home/user/demo';

const SETTINGS = `prefix: C-a
history: 5000
transport: wss
direct: 60000-60100
hosts:
  box: { agent: true, transport: ssh, muxd: /opt/mux/bin/muxd, sock: work }
`;

const ROSTER = `name: demo
socket: work
sessions:
  - { name: build, command: [make, -j2], cwd: /, env: { CI: "1" }, tags: { role: build } }
  - { name: logs, command: tail -f log }
`;

type Files = Record<string, string | Uint8Array>;

/** A world whose programs believe themselves to be those of `user@example`. */
function anonymousWorld(): World {
  process.env.PATH = '/usr/bin:/bin';
  const world = new World();
  const preload = world.write(PRELOAD, "require('node:os').hostname = () => 'example';\n");
  Object.assign(world.env, { USER: 'user', NODE_OPTIONS: `--require ${preload}` });
  return world;
}

/** What a new daemon is sent, from its "ready" until it would say "loaded". */
async function recordHandover(world: World): Promise<Uint8Array> {
  const file = world.path('handover');
  const listener = `if (process.env.MUX_HANDOVER_FD) {
    const { prototype } = require('node:net').Socket;
    const { push } = prototype;
    prototype.push = function (bytes) {
      if (bytes) require('node:fs').appendFileSync('${file}', bytes);
      return push.call(this, bytes);
    };
  }`;
  await new Installation(world).prepend(listener).before('loaded', 'process.exit(1)').upgrade();
  return readFileSync(file);
}

async function recordStored(world: World): Promise<Files> {
  const { url, key } = await world.listen('ws');
  await world.ok(['mux', 'pair', url], { stdin: key });
  await world.ok(['muxa', 'new', '--', 'true']);
  await world.ok(['muxa', 'new', '-s', 'demo', '--tag', 'role=sample']);
  const term = await world.attach(['-s', 'demo']);
  const draw = String.raw`printf '\033]2;sample\007\033[?2004h\033[?1049h\033[1mfull screen\033['`;
  world.start(['muxa', 'run', '-s', 'demo', `seq -f row-%g 60; ${draw}; cat`]);
  await term.expect('\x1b[1mfull screen');
  const state = join(world.home, '.local/state/mux');
  const ofDaemon = (kind: string) => readdirSync(`${state}/daemons`).find((name) => name.endsWith(kind));
  await until(() => readdirSync(state).includes('wall'));
  return {
    wall: readFileSync(`${state}/wall`),
    'paired.json': readFileSync(`${state}/paired.json`),
    'daemon-keys.json': readFileSync(`${state}/daemons/${ofDaemon('.keys')}`),
    'daemon-record.json': readFileSync(`${state}/daemons/${ofDaemon('.daemon')}`),
    'settings.yaml': SETTINGS,
    'roster.yaml': ROSTER,
    'handover.gz': await recordHandover(world),
  };
}

function save(name: string, content: string | Uint8Array, world: World): void {
  const text = Buffer.from(content).toString('latin1').replaceAll(world.dir, DEMO_FOLDER);
  const leak = [CHECKOUT, `@${hostname()}`, '/tmp/'].find((each) => text.includes(each));
  if (leak) throw new Error(`${name} would hold ${leak}`);
  const folder = join(CHECKOUT, 'e2e/fixtures', version);
  const bytes = Buffer.from(text, 'latin1');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), name.endsWith('.gz') ? gzipSync(bytes) : bytes);
}

async function main(): Promise<void> {
  for (const record of [recordFrames, recordStored]) {
    const world = anonymousWorld();
    try {
      for (const [name, content] of Object.entries(await record(world))) save(name, content, world);
    } finally {
      await world.close();
    }
  }
}

void main();
