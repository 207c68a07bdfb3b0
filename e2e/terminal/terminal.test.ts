// A terminal behind mux behaves as it does without it: through a reattach, a notice, another size, and every exit.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { readText } from '../../machine/files';
import { signal } from '../../machine/processes/processes';
import { encodeOutputHead } from '../../protocol/output';
import { DISPLAY_COLOURS, FakeDaemon, killForGood, PREFIX, PROMPT, Relay, Screen, TestClock, until } from '../rig';
import { test } from '../rig/fixture';
import { Recorder } from '../rig/terminal/recorder';

const MODES = ['alternate_on', 'cursor_flag', 'insert_flag', 'wrap_flag', 'keypad_cursor_flag', 'keypad_flag']
  .concat('mouse_any_flag', 'mouse_sgr_flag', 'scroll_region_upper', 'scroll_region_lower', 'pane_title')
  .map((name) => `#{${name}}`)
  .join(' ');
const WILD = String.raw`\033[?1049h\033[?25l\033[?1003h\033[?1006h\033[?1h\033=\033[4h\033[?7l\033[2;9r\033]2;wild\007`;

const numbersIn = (text) => Array.from(text.matchAll(/^row-(\d+)$/gm), ([, number]) => Number(number));
const upTo = (last) => Array.from({ length: last }, (_, index) => index + 1);
const rows = (first, last) => `seq -f row-%g ${first} ${last}`;

async function shellIn(world, argv = ['mux'], options = {}) {
  const screen = await Screen.start(world, argv, options);
  await screen.waitFor(PROMPT);
  return screen;
}

describe('passthrough', () => {
  test("a client of the session's size gets the program's own bytes, a bare line feed too", async ({ world }) => {
    const bytes =
      'a\nb\r\n\x1b[4:3;38;2;1;2;3mc\x1b]8;;https://example.org\x1b\\d\x1b]8;;\x1b\\\x1b[>1u\x1b_Ga=T;AAAA\x1b\\é';
    const term = await world.attach();
    term.type(`stty -opost; cat ${world.write('bytes', `<${bytes}>!`)}`);
    expect(await term.readThrough('>!')).toContain(`<${bytes}>!`);
  });

  test('what was on the terminal before goes into its scrollback, with no gap', async ({ world }) => {
    const screen = await shellIn(world, ['sh', '-c', `${rows(1, 3)}; exec mux`]);
    expect(await screen.text()).toBe(PROMPT);
    expect(await screen.text({ history: true })).toBe(`row-1\nrow-2\nrow-3\n${PROMPT}`);
  });

  test('a reattach brings back the screen, its colours, its modes and its title', async ({ world }) => {
    const first = await shellIn(world);
    await first.type(String.raw`printf '${WILD}\033[1;32mgreen\033[m\033[5;7Hhere'; read line`);
    await first.waitFor(/^ {6}here/m);
    const look = (screen) => Promise.all([screen.text(), screen.ask(`${MODES} #{cursor_x} #{cursor_y}`)]);
    const before = await look(first);
    await first.chord('d');
    const second = await Screen.start(world, ['mux']);
    await second.waitFor('here');
    // The client sets the title last, once it has attached.
    await until(async () => (await second.ask('#{pane_title}')).startsWith('local#'));
    expect(await look(second)).toEqual(before);
    expect(await second.text({ ansi: true })).toContain('\x1b[1m\x1b[32mgreen');
  });

  test('vim and less carry on through a detach and a resize', async ({ world }) => {
    const notes = world.write(
      'notes',
      upTo(200)
        .map((number) => `note ${number}\n`)
        .join(''),
    );
    for (const [program, quit] of [
      ['vim -u NONE -N', ':q\r'],
      ['less', 'q'],
    ]) {
      const argv = ['mux', '-s', program.slice(0, 3)];
      const first = await shellIn(world, argv);
      await first.type(`echo before-$((6*7)); ${program} ${notes}`);
      await first.waitFor('note 23');
      await first.chord('d');
      const second = await Screen.start(world, argv, { cols: 100, rows: 40 });
      await second.waitFor('note 39');
      await second.resize(60, 50);
      await second.waitFor('note 49');
      await second.keys('-l', quit);
      await second.waitFor('before-42');
      expect(await second.text({ history: true })).not.toContain('note 39');
    }
  });
});

describe('each line reaches the scrollback once', () => {
  test('when it scrolls by under a notice, which leaves no trace', async ({ world }) => {
    const clock = await TestClock.start(world);
    const screen = await shellIn(world);
    await screen.type(`${rows(1, 40)}; ssh-add -l; read go; ${rows(41, 100)}`);
    await screen.waitFor(/mux: .*-A/);
    await screen.keys('Enter');
    await screen.waitFor('row-100');
    await clock.during(until(async () => !(await screen.text()).includes('mux: '), 'the notice to go'));
    await screen.type('echo last-$((6*7))');
    await screen.waitFor('last-42');
    const all = await screen.text({ history: true });
    expect(numbersIn(all)).toEqual(upTo(100));
    expect(all).not.toContain('mux: ');
  });

  test('when the session ends under a notice', async ({ world }) => {
    const screen = await Screen.start(world, ['mux', '-A', '--', 'sh', '-c', `read go; ${rows(1, 100)}`]);
    await screen.waitFor('-A offers no keys');
    await screen.keys('Enter');
    await screen.waitFor('ended]');
    expect(numbersIn(await screen.text({ history: true }))).toEqual(upTo(100));
  });

  test('when its session ends, and another takes its place', async ({ world }) => {
    const screen = await shellIn(world);
    await screen.type('echo first-$((6*7))');
    await screen.waitFor('first-42');
    await screen.chord('c');
    await screen.waitFor(new RegExp(`^${PROMPT}$`));
    await screen.type(`${rows(1, 100)}; printf last-$((6*7)); exit`);
    await screen.waitFor(/first-42[\s\S]*2 ended/);
    const all = await screen.text({ history: true });
    expect([numbersIn(all), all.includes('last-42')]).toEqual([upTo(100), true]);
  });

  test.for([
    ['[', 60, 'copy'],
    ['[', 65, 'copy'],
    ['[', 160, 'copy'],
    ['w', 160, 'mux wall'],
  ])('when the window grows behind chord %s, with %i lines in all', async ([chord, last, sign], { world }) => {
    const screen = await shellIn(world, ['mux'], { cols: 80, rows: 24 });
    await screen.type(rows(1, 60));
    await screen.waitFor(`row-60\n${PROMPT}`);
    await screen.chord(chord);
    await screen.waitFor(sign);
    await world.ok(['muxa', 'run', '-s', '0', rows(61, last)]);
    await screen.resize(80, 36);
    await until(async () => (await screen.text()).split('\n').length > 30, 'the larger picture');
    await (chord === 'w' ? screen.chord('w') : screen.keys('q'));
    await screen.type('echo last-$((6*7))');
    await screen.waitFor('last-42');
    expect(numbersIn(await screen.text({ history: true }))).toEqual(upTo(last));
  });

  test('when the end of the session crosses a request to repaint', async ({ world }) => {
    const daemon = await FakeDaemon.start(world);
    const term = world.term(['mux', '--sock', daemon.socket]);
    const { peer, id } = await daemon.attached();
    await term.expect(PROMPT);
    peer.link.send('notice', id, { text: 'news' });
    await peer.next('view');
    peer.link.sendRaw('output', id, encodeOutputHead({ offset: 0 }), Buffer.from('last words'));
    peer.link.send('exit', id, { status: 3 });
    expect([await term.exited(), term.output.includes('last words')]).toEqual([3, true]);
  });

  test('when it is printed while the link is down', async ({ world }) => {
    const { port, env } = await world.listen('ws');
    const relay = await Relay.start(world, port);
    const screen = await shellIn(world, ['mux', `ws://127.0.0.1:${relay.port}`], { env });
    await screen.type(rows(1, 60));
    await screen.waitFor(`row-60\n${PROMPT}`);
    relay.down = true;
    relay.cut();
    await screen.waitFor(/reconnecting \d+s.*Ctrl-\\ gives up/);
    const other = await world.attach();
    other.type(rows(61, 120));
    await other.expect('row-120');
    relay.down = false;
    await screen.waitFor('row-120');
    const all = await screen.text({ history: true });
    expect(numbersIn(all)).toEqual(upTo(120));
    expect(all).not.toContain('reconnecting');
  });
});

describe('input', () => {
  test("a program's query gets one answer, with what this terminal said of itself", async ({ world }) => {
    const recorder = new Recorder(world, String.raw`\033]11;?\007\033[3;7H\033[6n`);
    const term = world.term(['mux', '--', ...recorder.argv], { answers: true });
    await recorder.through('R');
    await term.screen.waitFor('recording');
    term.send('.');
    expect(await recorder.through('.')).toBe(`\x1b]11;${DISPLAY_COLOURS[11]}\x07\x1b[3;7R.`);
  });

  test('late and split replies are never typed, and keys from before the start and a lone Escape are', async ({
    world,
  }) => {
    const recorder = new Recorder(world);
    const creator = world.term(['mux', '--', ...recorder.argv]);
    await creator.expect('recording');
    const term = world.term(['mux']);
    term.send('early');
    await term.expect('recording');
    term.send('1\x1b]11;rgb:00');
    await recorder.through('1');
    term.send('00/0000/0000\x1b\\2\x1b[?6');
    await recorder.through('2');
    term.send('2;22c\x1b[12;40R3');
    await recorder.through('3');
    term.send('\x1b');
    expect(await recorder.through('\x1b')).toBe('early123\x1b');
  });

  test('the prefix works in each keyboard protocol', async ({ world }) => {
    for (const keys of ['\x1b[92;5ud', '\x1b[27;5;92~d', '\x1b[92;133:1u\x1b[92;133:3u\x1b[57442;1:3u\x1b[100;129u']) {
      const term = await world.attach();
      term.send(keys);
      expect(await term.exited()).toBe(0);
    }
  });

  test('a paste of megabytes arrives whole, and the prefix in it is only a byte', async ({ world }) => {
    const paste = `\x1b[200~${upTo(3000)
      .map((n) => `${`${n}`.repeat(250)}${PREFIX}d\r`)
      .join('')}\x1b[201~`;
    const term = await world.attach();
    term.type(`stty raw -echo; echo go-$((6*7)); head -c ${paste.length} | sha256sum`);
    await term.expect('go-42');
    term.send(paste);
    const [digest] = await term.expect(/[\da-f]{64}/);
    expect(digest).toBe(createHash('sha256').update(paste).digest('hex'));
  });

  test('a detach right behind a paste waits for the program to read it, or says what it dropped', async ({ world }) => {
    const paste = 'x'.repeat(1_000_000);
    const pasteInto = async (reader) => {
      const term = world.term(['mux', '--', 'sh', '-c', `stty raw -echo; echo ready; ${reader}`]);
      await term.expect('ready');
      term.send(paste);
      await term.detach();
      return term.output;
    };
    const slowly = `sleep 1; head -c ${paste.length} | wc -c >count`;
    expect(await pasteInto(slowly)).not.toContain('dropped');
    await until(() => Number(readText(world.path('count'))) === paste.length, 'the whole paste');
    expect(await pasteInto('exec sleep 600')).toMatch(/mux: dropped \d+ bytes/);
  });
});

test("iTerm2's clipboard write reaches the terminal too", async ({ world }) => {
  const term = await world.attach();
  term.type(String.raw`printf '\033]1337;Copy=:aGk=\007'`);
  await term.expect('\x1b]1337;Copy=:aGk=\x07');
  expect((await world.attach()).output).not.toContain('\x1b]1337');
});

test('a clipboard write reaches only the client that drives, once, and a read reaches nobody', async ({ world }) => {
  const [watcher, driver] = [await world.attach(), await world.attach()];
  driver.type(String.raw`printf '\033]52;c;?\007\033]52;c;aGk=\007'; echo done-$((6*7))`);
  await Promise.all([watcher.expect('done-42'), driver.expect('done-42')]);
  await driver.sh('true');
  const writes = ({ output }) => output.match(/\x1b\]52;[^\x07]*/g);
  expect([driver, watcher, await world.attach()].map(writes)).toEqual([['\x1b]52;c;aGk='], null, null]);
});

describe('a client of another size', () => {
  test('sees a crop with the cursor in it, until it types', async ({ world }) => {
    const small = await shellIn(world, ['mux'], { cols: 40, rows: 6 });
    const big = await world.attach([], { cols: 100, rows: 30 });
    big.type(`clear; ${rows(1, 20)}; printf '%090d\\n' 7`);
    await small.waitFor(new RegExp(`row-20\n0{40}\n${PROMPT}`));
    await small.type('stty size');
    await small.waitFor('6 40');
    expect(await small.ask('#{alternate_on}')).toBe('0');
  });

  test("has the program's input modes, and its clicks land on the cell that it shows", async ({ world }) => {
    const recorder = new Recorder(world, String.raw`\033[?1h\033[?1000h\033[30;1H`);
    const afterEnter = ['sh', '-c', 'echo waiting; read go; exec "$@"', 'sh', ...recorder.argv];
    const small = world.term(['mux', '--', ...afterEnter], { cols: 40, rows: 10, screen: true });
    await small.screen.waitFor('waiting');
    const big = world.term(['mux'], { rows: 30 });
    await big.expect('waiting');
    big.send('\r');
    await small.screen.waitUntil(() => small.screen.lines()[9] === 'recording');
    expect(small.screen.xterm.modes).toMatchObject({ applicationCursorKeysMode: true, mouseTrackingMode: 'vt200' });
    small.send('\x1b[<0;2;10M');
    expect(await recorder.through('>')).toBe('\x1b[M ">');
  });
});

describe('the terminal is put back', () => {
  const pidIn = (world) => Number(readFileSync(world.path('pid'), 'utf8'));
  const WAYS = {
    'a detach': [0, (screen) => screen.chord('d')],
    "the session's end": [7, (screen) => screen.keys('Enter')],
    SIGTERM: [143, (_, world) => signal(pidIn(world), 'SIGTERM')],
    SIGHUP: [129, (_, world) => signal(pidIn(world), 'SIGHUP')],
    SIGINT: [130, (_, world) => signal(pidIn(world), 'SIGINT')],
    SIGQUIT: [131, (_, world) => signal(pidIn(world), 'SIGQUIT')],
    "the daemon's death": [255, async (_, world) => killForGood(world, (await world.status()).pid)],
  };

  test.for(Object.keys(WAYS))('after %s', async (way, { world }) => {
    const [status, leave] = WAYS[way];
    const script = `read go; was=$(stty -g); sh -c 'echo $$ >pid; exec mux'; status=$?
      [ "$was" = "$(stty -g)" ] && echo "left $status."; read go`;
    const screen = await Screen.start(world, ['sh', '-c', script]);
    const calm = await screen.ask(MODES);
    await screen.keys('Enter');
    await screen.waitFor(PROMPT);
    await screen.type(`printf '${WILD}'; read go; exit 7`);
    await until(async () => (await screen.ask('#{pane_title}')).endsWith(' - wild'));
    await leave(screen, world);
    await screen.waitFor(new RegExp(`^left ${status}\\.`, 'm'));
    expect(await screen.ask(MODES)).toBe(calm);
  });

  test('while the client is suspended, and taken again afterwards', async ({ world }) => {
    const screen = await shellIn(world, ['sh', '-i']);
    const calm = await screen.ask(MODES);
    await screen.type(`sh -c 'echo $$ >pid; exec mux -- ${'"$@"'}' - sh -c "printf '${WILD}'; cat"`);
    await until(async () => (await screen.ask('#{pane_title}')).endsWith(' - wild'));
    const wild = await screen.ask(MODES);
    signal(pidIn(world), 'SIGTSTP');
    await screen.waitFor('Stopped');
    expect(await screen.ask(MODES)).toBe(calm);
    await screen.type('fg');
    await until(async () => (await screen.ask(MODES)) === wild, "the session's modes to return");
    await screen.chord('d');
    await screen.waitFor('[detached from 0]');
  });

  test('and an exit status that is not known is said so, and is no success', async ({ world }) => {
    const daemon = await FakeDaemon.start(world);
    const term = world.term(['mux', '--sock', daemon.socket]);
    const { peer, id } = await daemon.attached();
    peer.link.send('notice', id, { text: 'last words' });
    peer.link.send('exit', id, { status: null });
    expect(await term.exited()).toBe(255);
    expect(term.output).toMatch(/mux: last words\r\n.*status is unknown/);
  });
});
