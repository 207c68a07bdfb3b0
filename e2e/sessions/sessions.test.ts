// Creating, finding, leaving and ending sessions.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect } from 'vitest';
import { ptySet } from '../../machine/processes/processes';
import { PROTOCOL_FIELDS } from '../../protocol/messages';
import { descriptorCount, Host, killForGood, PROMPT, RawClient, until } from '../rig';
import { test } from '../rig/fixture';

const names = async (machine) => (await machine.status()).sessions.map(({ name }) => name).sort();

test('a session outlives a detach, a crash and a closed window, and takes each new size', async ({ world }) => {
  let term = await world.attach();
  const shell = await term.ok('kept=yes; echo $$');
  const leavings = [() => term.detach(), () => term.kill(), () => term.hangUp()];
  for (const [index, leave] of leavings.entries()) {
    await leave();
    await until(async () => (await world.session()).clients === 0);
    term = await world.attach([], { cols: 100 + index, rows: 30 });
    expect(await term.ok('echo $kept $$ $(stty size)')).toBe(`yes ${shell} 30 ${100 + index}`);
  }
});

test('a resize reaches the program as a signal', async ({ world }) => {
  const term = world.term(['mux', '--', 'sh', '-c', 'trap "stty size" WINCH; echo set; while :; do sleep 0.05; done']);
  await term.expect('set');
  term.resize(111, 33);
  await term.expect('33 111');
});

test('a reattach shows the screen and the history, with what was printed meanwhile', async ({ world }) => {
  const first = await world.attach();
  first.type('seq 100; until [ -e go ]; do sleep 0.05; done; seq 101 200; touch printed');
  await first.expect(/^100\r/m);
  await first.detach();
  await world.ok(['sh', '-c', 'touch go; until [ -e printed ]; do sleep 0.05; done']);
  const { screen } = await world.attach([], { screen: true });
  await screen.waitFor(`200\n${PROMPT}`);
  const numbers = [...screen.scrollback(), ...screen.lines()].filter((line) => /^\d+$/.test(line));
  expect(numbers).toEqual(Array.from({ length: 200 }, (_, index) => `${index + 1}`));
});

describe('which session', () => {
  test('numbers count up, a command always creates, and a bare mux takes the one used last', async ({ world }) => {
    const zero = await world.attach();
    const one = await world.attach(['--', 'sh']);
    const named = await world.attach(['-s', 'проект_1.a-b']);
    expect(await names(world)).toEqual(['0', '1', 'проект_1.a-b']);
    for (const term of [one, named, zero]) {
      const id = await term.variable('MUX_SESSION');
      expect(await (await world.attach()).variable('MUX_SESSION')).toBe(id);
    }
  });

  test('a name may be used again, but never an id, even by another daemon', async ({ world }) => {
    const ids = new Set();
    for (let count = 0; count < 3; count++) {
      const term = await world.attach(['-s', 'work']);
      ids.add(await term.variable('MUX_SESSION'));
      term.type('exit');
      await term.exited();
    }
    expect(ids.size).toBe(3);
  });

  test('`mux ls` lists them, without a terminal, here and on a host', async ({ world }) => {
    const host = await Host.start(world);
    await Promise.all([world.attach(['-s', 'near']), host.attach(['-s', 'far'])]);
    const listed = async (...target) => (await world.ok(['mux', 'ls', ...target])).match(/\b(near|far)\b/g);
    expect([await listed(), await listed('box')]).toEqual([['near'], ['far']]);
  });
});

describe('the end', () => {
  test.for([
    ['exit 0', 0],
    ['exit 1', 1],
    ['exit 255', 255],
    ['kill -TERM $$', 143],
    ['kill -KILL $$', 137],
  ])('`%s` gives the status %d', async ([script, status], { world }) => {
    expect(await world.term(['mux', '--', 'sh', '-c', script]).exited()).toBe(status);
  });

  test("no short program's last output is lost, and no descriptor is left", async ({ world }) => {
    await world.attach();
    const { pid } = await world.status();
    const before = descriptorCount(pid);
    for (let round = 0; round < 4; round++) {
      const terms = [1, 2, 3, 4].map(() => world.term(['mux', '--', 'seq', '5000']));
      for (const term of terms) {
        expect(await term.exited()).toBe(0);
        expect(term.output).toMatch(/4999\s+5000/);
      }
    }
    await until(() => descriptorCount(pid) <= before);
  });

  test('every client gets the status, though a background job still holds the pty', async ({ world }) => {
    const terms = [await world.attach(), await world.attach()];
    terms[0].type('(trap "" HUP; exec sleep 600) & exit 9');
    expect(await Promise.all(terms.map((term) => term.exited()))).toEqual([9, 9]);
  });
});

describe('the terminal is put back', () => {
  test.for([
    ['a detach', 0, ({ term }) => term.chord('d')],
    ["the session's end", 3, ({ term }) => term.type('exit 3')],
    ['SIGTERM', 143, ({ term }) => term.kill('SIGTERM')],
    ['SIGHUP', 129, ({ term }) => term.kill('SIGHUP')],
    ["the daemon's death", 255, async ({ world }) => killForGood(world, (await world.status()).pid)],
  ])('after %s', async ([, status, end], { world }) => {
    const term = world.term(['sh', '-c', 'stty intr ^G; echo set; read go; exec mux']);
    await term.expect('set');
    const before = term.settings();
    term.type('');
    await term.expect(PROMPT);
    expect(term.settings()).not.toBe(before);
    await end({ term, world });
    expect(await term.exited()).toBe(status);
    expect(term.settings()).toBe(before);
  });
});

describe('a new session', () => {
  test("is a login shell with its own client's environment and folder", async ({ world }) => {
    await world.attach(['-s', 'earlier'], { env: { ONLY_EARLIER: 'yes' } });
    const cwd = world.path('a folder');
    mkdirSync(cwd);
    world.write('.profile', `${readFileSync(`${world.home}/.profile`)}LOGIN=yes\n`);
    const term = await world.attach(['-s', 'later'], { cwd, env: { ODD: 'a=b\n"c"' } });
    const { id } = await world.session('later');
    expect(await term.ok('echo "$LOGIN|$PWD|$ODD|$ONLY_EARLIER|$MUX_SOCK|$MUX_SESSION"')).toBe(
      `yes|${cwd}|a=b\n"c"||${world.socket}|${id}`,
    );
  });

  test("on a host starts at home, with that login's environment and not the client's", async ({ world }) => {
    const host = await Host.start(world, { preamble: 'export LOGIN_PID=$$' });
    const attach = (name) => world.attach(['-s', name, '--transport', 'ssh', 'box'], { env: { LAPTOP_ONLY: 'yes' } });
    const [one, two] = [await attach('one'), await attach('two')];
    expect(await two.ok('echo "$PWD|$LAPTOP_ONLY"')).toBe(`${host.home}|`);
    expect(await two.variable('LOGIN_PID')).not.toBe(await one.variable('LOGIN_PID'));
  });

  test('inherits no descriptor, no blocked or ignored signal, and has a UTF-8 pty', async ({ world }) => {
    await world.attach();
    const script = 'ls /proc/$$/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status; stty -a | grep -o -e "-*iutf8"';
    // `ls` is in no pipeline, whose pipe the shell might still have open.
    const term = world.term(['mux', '--', 'sh', '-c', `echo begin; ${script}; read done`]);
    const [, facts] = await term.expect(/begin\s+(.*iutf8)/s);
    expect(stripVTControlCharacters(facts).replace(/\s+/g, ' ')).toMatch(/0 1 2 SigBlk: 0{16} SigIgn: 0{16} iutf8$/);
  });

  test('gets its arguments as they are, through no shell', async ({ world }) => {
    const term = world.term(['mux', '--', 'printf', '[%s]', '$HOME', 'a b', '', '--help', ';']);
    await term.expect('[$HOME][a b][][--help][;]');
  });

  test('that is not reading costs no other session anything, and loses none of a paste', async ({ world }) => {
    const script = 'stty raw -echo; echo raw; until [ -e go ]; do sleep 0.05; done; head -c 1000000 | wc -c; read end';
    const deaf = world.term(['mux', '--', 'sh', '-c', script]);
    await deaf.expect('raw');
    deaf.send('x'.repeat(1_000_000));
    await (await world.attach(['-s', 'other'])).ok('touch go');
    await deaf.expect('1000000');
  });

  test('gets none of the input that was waiting for an ended one, whose descriptor it may have', async ({ world }) => {
    await world.attach();
    const client = await RawClient.connect(world);
    const start = (id, script) => client.attach(id, { create: 'always', launch: { command: ['sh', '-c', script] } });
    await start(1, 'stty raw -echo; touch raw; until [ -e go ]; do sleep 0.05; done');
    await until(() => existsSync(`${world.home}/raw`));
    for (let count = 0; count < 2; count++) client.type(1, 'x'.repeat(60_000));
    await client.roundTrip();
    world.write('go', '');
    await client.next('exit', 1);
    await start(2, 'sleep 0.2; touch ready; head -n 1 >read');
    await until(() => existsSync(`${world.home}/ready`));
    client.type(2, 'mine\r');
    await client.next('exit', 2);
    expect(readFileSync(`${world.home}/read`, 'utf8')).toBe('mine\n');
  });
});

describe('a session is never shown inside itself', () => {
  const nested = (command) => `${command} </dev/tty >/dev/tty`;
  const refusal = { status: 2, output: expect.stringMatching(/^mux: .*inside.*; .*$/) };

  test('directly, even with its variables unset', async ({ world }) => {
    const term = await world.attach(['-s', 'a']);
    for (const command of ['mux', 'mux -s a', 'env -u MUX_SESSION -u MUX_SOCK mux -s a']) {
      expect(await term.sh(nested(command))).toEqual(refusal);
    }
  });

  test.for(['default', 'other'])('through a session of the %s daemon', async (sock, { world }) => {
    const term = await world.attach(['-s', 'a']);
    term.type(`mux --sock ${sock} -s b -- env PS1='inner> ' sh`);
    await term.expect(/inner> (?!')/);
    expect(await term.sh(nested('mux --sock default -s a'))).toEqual(refusal);
  });

  test('by way of ssh', async ({ world }) => {
    await Host.start(world);
    const term = await world.attach(['-s', 'a', '--transport', 'ssh', 'box']);
    expect(await term.sh(nested('mux -s a --transport ssh box'))).toEqual(refusal);
  });
});

test('a client in a folder that the daemon cannot enter gets a session at home', async ({ world }) => {
  // Even root cannot follow a name that is not UTF-8 once it has been read as text.
  const script = 'odd=$(printf "\\377"); mkdir "$odd" && cd "$odd" && exec mux';
  const term = world.term(['sh', '-c', script]);
  await term.expect(PROMPT);
  expect(await term.ok('pwd')).toBe(world.home);
});

test("a terminal on another machine is not taken for the session's own, whatever its name", async ({ world }) => {
  const tty = await (await world.attach()).ok('tty');
  const overSsh = async (place) => {
    const client = await RawClient.dial(world);
    client.link.send('proxy', 0, { env: {} });
    client.link.send('hello', 0, { version: '0.0.0', ...PROTOCOL_FIELDS });
    client.link.send('attach', 1, { token: 't', view: { kind: 'none', cols: 80, rows: 24, serial: 1 }, tty, ...place });
    await until(() => client.unread('attached').length + client.unread('refused').length > 0);
    return client.unread('refused')[0]?.body.code ?? 'attached';
  };
  expect(await overSsh({ ptys: 'far away' })).toBe('attached');
  expect(await overSsh({})).toBe('attached');
  expect(await overSsh({ ptys: ptySet() })).toBe('nested');
});
