import { describe, expect } from 'vitest';
import { RING_BYTES } from '../../server/recovery/output-ring';
import { muxa, startProgram, startShell } from '../muxa/muxa';
import {
  crashDaemon,
  daemonsOf,
  descriptorCount,
  FakeAgent,
  gone,
  Host,
  keepersOf,
  killNow,
  Screen,
  signerAt,
  until,
} from '../rig';
import { range } from '../rig/edges';
import { test } from '../rig/fixture';
import { shellGate } from '../rig/gate';
import { preload } from '../rig/preload';
import { savedWith } from '../rig/saves';

/** Starts `muxa tail`, and resolves once it is attached. */
async function startTail(world, ...args) {
  const child = world.start(['muxa', 'tail', ...args]);
  let printed = '';
  child.stdout.on('data', (text) => (printed += text));
  const events = () =>
    printed
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  await until(() => events().length > 0);
  return {
    child,
    events,
    text: () =>
      events()
        .map(({ text = '' }) => text)
        .join(''),
  };
}

/** Has each daemon kill itself, once, when it has made a call of `fs.writeSync` for which the condition holds. */
function dieAfterWrite(world, condition) {
  const fuse = world.write('fuse', '');
  preload(
    world,
    `const fs = require('node:fs'); const { writeSync } = fs;
    if (process.argv.includes('--on-demand')) fs.writeSync = (fd, bytes, ...rest) => {
      const written = writeSync(fd, bytes, ...rest);
      if ((${condition}) && fs.existsSync('${fuse}')) { fs.rmSync('${fuse}'); process.kill(process.pid, 'SIGKILL'); }
      return written;
    };`,
  );
}

test('a tail that is away meanwhile gets the output and the events of that time, and no false count', async ({
  world,
}) => {
  const shell = await startShell(world, 'bash');
  await shell.wait('--idle');
  const tail = await startTail(world, '-s', 'bash');
  tail.child.kill('SIGSTOP');
  await crashDaemon(world);
  await shell.run('echo up-$((6*7)); seq 40; false');
  tail.child.kill('SIGCONT');
  await until(() => tail.events().some(({ type }) => type === 'prompt'));
  expect(tail.text().match(/^up-42/gm)).toHaveLength(1);
  expect(
    tail
      .events()
      .filter(({ type }) => type !== 'output')
      .slice(1),
  ).toEqual([{ type: 'skipped', bytes: null }, { type: 'command' }, { type: 'prompt', exitCode: 1 }]);
});

test.for(['near', 'far'])('a run gives its output and its exit code, %s', async (where, { world }) => {
  const machine = where === 'far' ? await Host.start(world) : world;
  await startShell(machine, 'bash');
  const gate = shellGate(world);
  const host = where === 'far' ? ['--host', 'box'] : [];
  const running = muxa(world, 'run', ...host, '-s', 'bash', `echo early; ${gate.command}; echo late; (exit 5)`);
  await gate.reached();
  await crashDaemon(machine);
  await crashDaemon(machine);
  gate.open();
  expect(await running).toMatchObject({ output: 'early\nlate\n', exitCode: 5, truncated: false });
});

describe('a long paste', () => {
  const lines = range(3000)
    .map((at) => `line ${at}\r`)
    .join('');
  const paste = `\x1b[200~${lines}\x1b[201~`;

  /** A program that asks for bracketed paste, and writes its input to a file once it is let go. */
  async function slowReader(world) {
    const gate = shellGate(world);
    const command = `stty raw -echo; printf '\\033[?2004hready'; ${gate.command}; exec cat >got`;
    const term = world.term(['mux', '--', 'sh', '-c', command], { screen: true });
    await term.expect('ready');
    const through = (text) =>
      until(() =>
        world.ok(['cat', 'got']).then(
          (got) => got.endsWith(text) && got,
          () => '',
        ),
      );
    return { term, gate, through };
  }

  test('that the program has yet to read arrives whole', async ({ world }) => {
    const { term, gate, through } = await slowReader(world);
    term.send(paste);
    const journal = () =>
      world.ok([
        'sh',
        '-c',
        `for fd in /proc/${keepersOf(world)[0]}/fd/*; do readlink $fd | grep -q journal && cat $fd; done; true`,
      ]);
    await until(async () => (await journal()).includes('line 2999'));
    await crashDaemon(world);
    gate.open();
    term.send('end');
    expect(await through('end')).toBe(`${paste}end`);
  });

  test('that the daemon died in the middle of writing is closed, its rest is dropped, and that is said', async ({
    world,
  }) => {
    dieAfterWrite(world, `rest.length === 0 && bytes.length > 1024 && Buffer.from(bytes).includes('line 1')`);
    const { term, gate, through } = await slowReader(world);
    term.send(paste);
    await term.screen.waitFor('in the middle of a paste');
    gate.open();
    term.send('end');
    const [, text] = /^\x1b\[200~([^\x1b]*)\x1b\[201~(\x1b\[200~\x1b\[201~)?end$/.exec(await through('end'));
    expect([lines.startsWith(text), text.length < lines.length]).toEqual([true, true]);
  });
});

test.for([
  [
    'before the journal has the session',
    `Buffer.from(bytes).includes('state ') && Buffer.from(bytes).includes('/doomed')`,
    255,
  ],
  ['before its client has been answered', `Buffer.from(bytes).includes('started sh')`, undefined],
])('a command runs once where the daemon dies %s', async ([when, condition, status], { world }) => {
  dieAfterWrite(world, when.includes('journal') ? condition : 'false');
  await muxa(world, 'new', '-s', 'other');
  const { pid } = await world.status();
  world.write('doomed/file', '');
  const kill = when.includes('journal') ? '' : `kill -9 ${pid};`;
  const term = world.term(['mux', '--', 'sh', '-c', `trap '' HUP; echo >>../../runs; ${kill} exec sleep 600`], {
    cwd: `${world.home}/doomed`,
  });
  await until(async () => (await world.run(['muxd', 'log'])).stdout.includes('has died'));
  await until(async () => term.status ?? (await world.status()).sessions.some(({ clients }) => clients > 0));
  if (status) expect([term.status, term.output]).toEqual([status, expect.stringContaining('not started again')]);
  expect((await world.run(['cat', 'runs'])).stdout.length).toBeLessThan(2);
});

test.for([
  ['a few rows', 50],
  ['a flood', RING_BYTES.most / 4],
])("after %s, each of the newest rows is in the terminal's scrollback once", async ([, count], { world }) => {
  const screen = await Screen.start(world, ['mux']);
  await screen.type('echo before-$((6*7))');
  await savedWith(world, 'before-42');
  await screen.type(`seq -f 'row %g' ${count}`);
  await screen.waitFor(`row ${count}\n`);
  await crashDaemon(world);
  await screen.waitFor('the daemon died');
  await screen.type('echo after-$((6*7))');
  await until(
    async () => !(await screen.text()).includes('the daemon died') && (await screen.text()).includes('after-42'),
  );
  const rows = (await screen.text({ history: true })).match(/^row \d+/gm);
  expect(rows.slice(-50)).toEqual(range(50).map((at) => `row ${count - 49 + at}`));
  expect(new Set(rows).size).toBe(rows.length);
});

test('a program that dials its agent socket while no daemon runs waits for the next', async ({ world }) => {
  const agent = await FakeAgent.start(world, 'alice');
  await world.attach(['-A'], { env: agent.env });
  const { agentSocket } = await world.session();
  await killNow((await world.status()).pid);
  expect(await signerAt(agentSocket)).toBe('alice');
});

test('no descriptor leaks', async ({ world }) => {
  await startProgram(world, 'job', 'cat');
  const first = descriptorCount((await world.status()).pid);
  for (const _ of range(3)) await crashDaemon(world);
  const { pid } = await world.status();
  await until(
    () => descriptorCount(pid) <= first,
    () => `${first} descriptors, and not ${descriptorCount(pid)}`,
  );
});

test('a stop that is cut short is finished by the next daemon', async ({ world }) => {
  const { row, wait } = await startProgram(
    world,
    'job',
    'sh',
    '-c',
    `trap 'echo hup >hup' HUP; echo set; while :; do sleep 0.05; done`,
  );
  await wait('--for', 'set');
  const { pid } = await world.status();
  world.start(['muxd', 'stop']);
  await until(async () => (await world.run(['cat', 'hup'])).status === 0);
  await killNow(pid);
  await gone(row.pid);
  await until(() => daemonsOf(world).length === 0);
  expect((await muxa(world, 'ls', '--ended')).ended).toMatchObject([{ name: 'job', reason: 'lost' }]);
});
