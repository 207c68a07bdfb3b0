// Records a sample of each stored format from this checkout's real programs, into e2e/fixtures/NAME:
//
//     node scripts/run-ts.mjs e2e/recorder/record.ts NAME
import { mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Agent, CHECKOUT, freePort, Host, Installation, keepersOf, until, World } from '../rig';
import { keyFilesUnder } from '../rig/output-keys';
import { savedFiles } from '../rig/saves';

/** Stands for the world's folder. It has the same length, so that no stored length changes. */
const DEMO_FOLDER = '/home/user/demo';

const DEMO_CHECKOUT = '/opt/mux'.padEnd(CHECKOUT.length, '/');
const DEMO_MACHINE = { id: 'demo', hardware: ['02:00:00:00:00:01'], addresses: ['02:00:00:00:00:01'] };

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
  const preload = world.write('preload.cjs', "require('node:os').hostname = () => 'example';\n");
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

/** The journal has no name, so it is read through the keeper's descriptor. */
function recordJournal(world: World): Uint8Array {
  const folder = `/proc/${keepersOf(world)[0]}/fd`;
  const fd = readdirSync(folder).find((each) => readlinkSync(`${folder}/${each}`).includes('mux-journal'));
  return readFileSync(`${folder}/${fd}`);
}

/** A split that a stop has lost, and a job that rang and then failed. */
async function recordSaved(world: World): Promise<Files> {
  await world.ok(['muxa', 'new', '-s', 'left', '--tag', 'role=sample']);
  await world.ok([
    'muxa',
    'new',
    '-s',
    'job',
    '--',
    'sh',
    '-c',
    String.raw`printf '\033]2;sample\007failed\a'; exit 3`,
  ]);
  const term = await world.attach(['-s', 'left']);
  term.type('seq -f row-%g 60');
  await term.expect('row-60');
  term.chord('%');
  await term.ok('true');
  await term.detach();
  await world.ok(['mux-tmux', ...'set -t left @role sample ; rename-window -t left edit'.split(' ')]);
  await world.ok(['muxd', 'stop']);
  const files = savedFiles(world).filter((path) => !path.endsWith('.old'));
  const others = ['workspaces', 'clock'].map((name) => join(dirname(files[0] ?? ''), name));
  const [keyFile = join(world.runtime, readdirSync(world.runtime).find((name) => name.endsWith('.key')) ?? '')] =
    keyFilesUnder(world.home);
  return {
    ...Object.fromEntries([...files, ...others].map((path) => [`sessions/${basename(path)}`, readFileSync(path)])),
    'output.key': readFileSync(keyFile),
    // The real one has this machine's id and addresses.
    'machine.json': JSON.stringify({
      ...JSON.parse(readFileSync(join(dirname(files[0] ?? ''), 'machine'), 'utf8')),
      ...DEMO_MACHINE,
    }),
  };
}

async function recordAgent(world: World): Promise<Files> {
  const [agent] = await Promise.all([Agent.start(world, 'alice'), Host.start(world)]);
  const term = await world.attach(['-A', '-s', 'work', 'box'], { env: agent.env });
  await term.ok(`ssh-keygen -Y sign -n git -f ${world.write('key.pub', agent.key.publicKey)} </dev/null`);
  const state = join(world.home, '.local/state/mux');
  await term.ok('ssh-add -D');
  const onlyFileIn = (folder: string) => readFileSync(join(folder, readdirSync(folder)[0] ?? ''));
  return {
    'host.log': onlyFileIn(`${state}/agent-log`),
    'binds.json': readFileSync(`${state}/binds.json`),
    'key-copies.json': readFileSync(`${state}/output-keys/box.json`),
  };
}

async function recordLive(world: World): Promise<Files> {
  const { url, key } = await world.listen('ws');
  await world.ok(['mux', 'pair', url], { stdin: key });
  await world.ok(['muxa', 'new', '--', 'true']);
  await world.ok(['muxa', 'new', '-s', 'demo', '--tag', 'role=sample']);
  const forwarder = await world.attach(['-s', 'demo']);
  forwarder.chord('F');
  forwarder.type(`-R ${await freePort()}:localhost:80`);
  await forwarder.expect('listening on');
  await forwarder.detach();
  const term = await world.attach(['-s', 'demo']);
  term.chord('%');
  await term.ok('true');
  await world.ok(['mux-tmux', ...'setb sample ; setenv -t demo K v ; set-hook -g pane-died ls'.split(' ')]);
  term.chord('h');
  term.chord('z');
  const draw = String.raw`printf '\033]2;sample\007\033[?2004h\033[?1049h\033[1mfull screen\033['`;
  world.start(['muxa', 'run', '-s', 'demo', `seq -f row-%g 60; ${draw}; cat`]);
  await term.expect('\x1b[1mfull screen');
  const state = join(world.home, '.local/state/mux');
  const ofDaemon = (kind: string) => readdirSync(`${state}/daemons`).find((name) => name.endsWith(kind));
  await until(() => ['wall', 'forwards.json'].every((name) => readdirSync(state).includes(name)));
  return {
    wall: readFileSync(`${state}/wall`),
    'forwards.json': readFileSync(`${state}/forwards.json`),
    'paired.json': readFileSync(`${state}/paired.json`),
    'daemon-keys.json': readFileSync(`${state}/daemons/${ofDaemon('.keys')}`),
    'daemon-record.json': readFileSync(`${state}/daemons/${ofDaemon('.daemon')}`),
    'daemon-numbers.json': readFileSync(`${state}/daemons/${ofDaemon('.numbers')}`),
    'settings.yaml': SETTINGS,
    'roster.yaml': ROSTER,
    'journal.gz': recordJournal(world),
    'handover.gz': await recordHandover(world),
  };
}

function save(name: string, content: string | Uint8Array, world: World): void {
  const text = Buffer.from(content)
    .toString('latin1')
    .replaceAll(world.dir, DEMO_FOLDER)
    .replaceAll(CHECKOUT, DEMO_CHECKOUT);
  const leak = [CHECKOUT, `@${hostname()}`, '/tmp/'].find((each) => text.includes(each));
  if (leak) throw new Error(`${name} would hold ${leak}`);
  const folder = join(CHECKOUT, 'e2e/fixtures', String(process.argv.at(-1)));
  const bytes = Buffer.from(text, 'latin1');
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), name.endsWith('.gz') ? gzipSync(bytes) : bytes);
}

async function main(): Promise<void> {
  for (const record of [recordLive, recordSaved, recordAgent]) {
    const world = anonymousWorld();
    try {
      for (const [name, content] of Object.entries(await record(world))) save(name, content, world);
    } finally {
      await world.close();
    }
  }
}

void main();
