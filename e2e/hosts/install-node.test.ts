// `mux install`, onto a host that has no suitable Node.
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { expect } from 'vitest';
import { PINNED_NODE } from '../../client/hosts/install/node-download';
import { Host, until } from '../rig';
import { test } from '../rig/fixture';
import { preload } from '../rig/preload';

const ARCHIVE = `node-${PINNED_NODE}-${process.platform}-${process.arch}.tar.gz`;

/** Stands for a Node, at a thousandth of the size. */
const SMALL_NODE = `#!/bin/sh\nexec ${process.execPath} "$@"\n`;

/** The Node that runs the tests may be a small program that loads a shared library, so this copy of it is padded. */
const realNode = (world) => world.write('node', Buffer.concat([readFileSync(process.execPath), randomBytes(10e6)]));

/** Lets a copy of such a Node find its library. */
const LIBRARIES = `export LD_LIBRARY_PATH=${resolve(process.execPath, '../../lib')}`;

/** Its `node` hides any that this machine has. */
async function hostWithout(world, { node = 'exit 127', ...options } = {}) {
  const name = options.name ?? 'box';
  const tools = world.path(`${name}-tools`);
  const host = await Host.start(world, { build: false, path: tools, ...options });
  host.write(`${tools}/node`, `#!/bin/sh\n${node}\n`, 0o755);
  host.write('.profile', `PATH=${tools}; PS1='${host.env.PS1}'\n`);
  return Object.assign(host, { tools, files: () => readdirSync(host.home, { recursive: true }).sort() });
}

async function archiveOf(world, program) {
  world.write('release/bin/node', program, 0o755);
  await world.ok(['tar', '-czf', `${world.home}/${ARCHIVE}`, '-C', world.home, 'release']);
  return `${world.home}/${ARCHIVE}`;
}

/** From now on the official builds are at a local server. This machine's Node seems a distribution's, or of version `own`. */
async function mirror(world, { digest, own }: { digest?: string; own?: string } = {}) {
  const archive = readFileSync(await archiveOf(world, SMALL_NODE));
  const sum = digest ?? createHash('sha256').update(archive).digest('hex');
  const files = { [ARCHIVE]: archive, 'SHASUMS256.txt': `${'0'.repeat(64)}  other.tar.gz\n${sum}  ${ARCHIVE}\n` };
  const asked = [];
  const server = createServer(({ url, headers }, response) => {
    asked.push(url);
    const body =
      headers.authorization === `Basic ${btoa('me:pass@word')}` && files[url.replace(`/dist/${PINNED_NODE}/`, '')];
    response.writeHead(body ? 200 : 404, { 'content-length': body?.length ?? 0 }).end(body || '');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  world.site.defer(() => server.close());
  world.env.NODEJS_ORG_MIRROR = `http://me:pass%40word@127.0.0.1:${server.address().port}/dist/`;
  const seems = { config: { variables: { node_shared_zlib: !own } }, ...(own && { version: own }) };
  const small = world.write('own-node', `${SMALL_NODE}# own\n`);
  preload(
    world,
    `for (const [name, value] of Object.entries(${JSON.stringify(seems)})) Object.defineProperty(process, name, { value });
    const files = require('node:fs/promises'), { readFile } = files;
    files.readFile = (path, ...rest) => readFile(path === process.execPath ? '${small}' : path, ...rest);`,
  );
  return { asked, files };
}

async function install(world, ...args) {
  const { status, stderr } = await world.run(['mux', 'install', ...args]);
  return { status, stderr, last: stderr.trimEnd().split('\n').at(-1) };
}

test('it is sent in the same login and only once, and the daemon runs on it', async ({ world }) => {
  const host = await hostWithout(world, { node: 'echo v18.19.0', preamble: LIBRARIES });
  const first = await install(world, '--node', realNode(world), 'box');
  expect(first.stderr).toMatch(/Found no Node 20.*Copying \d\d\.\d MB: 100%.*Installed mux/s);
  expect([first.status, host.logins()]).toEqual([0, 1]);
  const node = `${host.home}/.local/share/mux/node`;
  expect(host.files().filter((name) => name.startsWith('.mux-node'))).toEqual([]);

  const before = host.relay.carried;
  expect((await install(world, 'box')).stderr).toContain(`at ${node}`);
  expect(host.relay.carried - before).toBeLessThan(10e6);
  const term = await world.attach(['box']);
  expect(readlinkSync(`/proc/${await term.ok('echo $PPID')}/exe`)).toBe(node);
});

test("a host's own Node is kept, even with --node", async ({ world }) => {
  const host = await hostWithout(world, { node: `exec ${process.execPath} "$@"` });
  expect((await install(world, '--node', await archiveOf(world, SMALL_NODE), 'box')).status).toBe(0);
  expect(host.files()).not.toContain('.local/share/mux/node');
});

test('--node takes an archive', async ({ world }) => {
  const host = await hostWithout(world);
  expect((await install(world, '--node', await archiveOf(world, SMALL_NODE), 'box')).status).toBe(0);
  expect(readFileSync(`${host.home}/.local/share/mux/node`, 'utf8')).toBe(SMALL_NODE);
});

test('the official build is fetched once, for any number of hosts', async ({ world }) => {
  const { asked } = await mirror(world);
  for (const name of ['one', 'two']) {
    const host = await hostWithout(world, { name });
    expect(await install(world, name)).toMatchObject({ status: 0, stderr: expect.not.stringContaining('word') });
    expect(readFileSync(`${host.home}/.local/share/mux/node`, 'utf8')).toBe(SMALL_NODE);
  }
  expect(asked).toEqual(['SHASUMS256.txt', ARCHIVE].map((file) => `/dist/${PINNED_NODE}/${file}`));
});

test.for([
  ['v20.20.2', 'the official'],
  ['v24.1.0', "this machine's"],
  ['v25.0.0', 'the official'],
])('from a machine with Node %s, the host gets %s Node', async ([own, sent], { world }) => {
  await Promise.all([mirror(world, { own }), hostWithout(world)]);
  const { status, stderr } = await install(world, 'box');
  expect([status, stderr.match(/(?<=Sending ).*(?= Node)/g)]).toEqual([0, [sent]]);
});

test("this machine's Node is sent after all where the official one cannot be fetched", async ({ world }) => {
  const [{ files }, host] = await Promise.all([mirror(world, { own: 'v20.20.2' }), hostWithout(world)]);
  delete files[ARCHIVE];
  expect(await install(world, 'box')).toMatchObject({ status: 0, stderr: expect.stringMatching(/Doing without.*404/) });
  expect(readFileSync(`${host.home}/.local/share/mux/node`, 'utf8')).toContain('# own');
});

test('a pty module that loads, and crashes when it forks, is found out before the switch', async ({ world }) => {
  const crash = world.write(
    'crash.cjs',
    `const { dlopen } = process;
    process.dlopen = (module, ...rest) => {
      dlopen(module, ...rest);
      module.exports.fork = () => process.kill(process.pid, 'SIGKILL');
    };`,
  );
  const host = await hostWithout(world, { node: `NODE_OPTIONS='--require ${crash}' exec ${process.execPath} "$@"` });
  const before = host.files();
  expect((await install(world, 'box')).last).toMatch(/pty module does not work.*SIGKILL.*build_from_source=true npm/);
  expect(host.files()).toEqual(before);
});

test.for([
  ['a wrong digest', (world) => mirror(world, { digest: 'f'.repeat(64) }), /does not match its published digest/],
  ['a missing archive', async (world) => delete (await mirror(world)).files[ARCHIVE], /cannot fetch .*404.*--node/],
])('%s changes nothing here or there', async ([, prepare, message], { world }) => {
  const host = await hostWithout(world);
  await prepare(world);
  const before = host.files();
  expect(await install(world, 'box')).toMatchObject({ status: 255, last: expect.stringMatching(message) });
  expect(host.files()).toEqual(before);
  expect(readdirSync(world.home)).not.toContain('.cache');
});

test.for([
  ['is too old', '#!/bin/sh\necho v16.0.0\n', /does not run on box as Node 20 or later \(v16.0.0\)/],
  ['is for another machine', '\x7fELF\0\0\0\0', /does not run on box as Node 20 or later \(.+\); pass a build/],
  ['cannot load the pty module', `#!/bin/sh\nNODE_OPTIONS=--no-addons exec ${process.execPath} "$@"\n`, /pty module/],
])('a Node that %s leaves the host as it was', async ([, program, message], { world }) => {
  const host = await hostWithout(world);
  const before = host.files();
  const result = await install(world, '--node', world.write('node', program), 'box');
  expect(result).toMatchObject({ status: 255, last: expect.stringMatching(message) });
  expect(host.files()).toEqual(before);
});

test('a link that drops while Node is copied leaves nothing', async ({ world }) => {
  const host = await hostWithout(world, { bytesPerSecond: 1_000_000 });
  const before = host.files();
  const term = world.term(['mux', 'install', '--node', realNode(world), 'box']);
  await until(() => host.files().length > before.length);
  host.relay.cut();
  await term.expect(/\nmux: cannot reach box/);
  await until(() => host.files().length === before.length);
});

test('a host with musl, or a --node that cannot be read, is said before anything is sent', async ({ world }) => {
  const host = await hostWithout(world);
  for (const file of ['missing', 'missing.tar.gz']) {
    expect(await install(world, '--node', file, 'box')).toMatchObject({
      status: 2,
      last: expect.stringMatching(/missing.*--node/),
    });
  }
  expect(host.logins()).toBe(0);
  host.write(`${host.tools}/ldd`, '#!/bin/sh\necho musl libc >&2\n', 0o755);
  expect((await install(world, 'box')).last).toMatch(/box is linux-\w+-musl, .*with npm/);
});
