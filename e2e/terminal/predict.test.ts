// Predictive echo: what the daemon reports of real programs, and what a real client then draws.

import { existsSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { decodeOutput } from '../../protocol/output';
import { spareFish } from '../muxa/muxa';
import { FakeDaemon, foregroundDaemon, need, PROMPT, RawClient, until, wayBy } from '../rig';
import { test } from '../rig/fixture';
import { hideProc, preload } from '../rig/preload';

describe('the daemon says what reads the keys', () => {
  async function start(world, command) {
    spareFish(world);
    await foregroundDaemon(world);
    const client = await RawClient.connect(world);
    const view = { kind: 'stream', cols: 80, rows: 24, serial: 1, active: true, echoes: true };
    await client.attach(1, { create: 'always', launch: { command }, view });
    let sent = 0;
    const next = async () => (await client.next('echo')).body;
    const type = async (text) => {
      client.type(1, text);
      sent += text.length;
      for (;;) {
        const { input, reader } = await next();
        if (input === sent) return reader;
      }
    };
    const prompt = async (first) => {
      for (let reader = first; reader !== 'prompt'; ) ({ reader } = await next());
    };
    // What a program prints before the attach is complete comes in the snapshot.
    const received = () => [
      ...client.unread('snapshot_data').map(({ body }) => body),
      ...client.unread('output').map(({ body }) => decodeOutput(body).bytes),
    ];
    const printed = (text) => until(() => Buffer.concat(received()).includes(text));
    return { client, type, prompt, printed };
  }

  test.for(['bash', 'zsh -f', 'fish -P'])(
    '%s: a new prompt, its editor, a job that is not reading, and one that is',
    async (shell, { world }) => {
      const { type, prompt, printed } = await start(world, shell.split(' '));
      await prompt();
      expect(await type('sh -c "echo one; expr 41 + 1; sleep 100"')).toBe('editor');
      await type('\r');
      await printed('42');
      expect(await type('early')).toBe('none');
      await prompt(await type('\x03'));
      await type('sh -c "cat; true"\r');
      await until(async () => (await type('a')) === 'plain');
      await prompt(await type('\r\x04'));
    },
  );

  test('a prompt of bash is none while `stty -echo` holds', async ({ world }) => {
    const { client, type, prompt, printed } = await start(world, ['bash']);
    await prompt();
    const readers = [await type("stty -echo; PS1='bl''ind '\r")];
    await printed('blind');
    readers.push(...client.unread('echo').map(({ body }) => body.reader), await type('\r'));
    expect(readers).not.toContain('prompt');
    await prompt(await type('stty echo\r'));
  });

  test('type-ahead that asks for a password is not taken for a new prompt', async ({ world }) => {
    const { client, type, prompt, printed } = await start(world, ['bash']);
    await prompt();
    const readers = [await type("true\rread -sp 'wo''rd:' x\r")];
    await printed('word:');
    readers.push(...client.unread('echo').map(({ body }) => body.reader), await type('a'));
    expect(readers).not.toContain('prompt');
  });

  describe('on the alternate screen', () => {
    const JOB = 'expr 41 + 1; sleep 100';
    const vim = (command) => `${need('vim')} -u NONE -N -n -c '${command}'`;
    const tmux = (world) => `${need('tmux')} -f /dev/null -S ${world.path('inner')} new '${JOB}'`;
    const editor = () => vim('call setline(1, 41 + 1)');

    test.for([
      ['an editor', editor, 'editor'],
      ['an editor under `script`', () => `${need('script', 'bsdutils')} -qc "${editor()}" /dev/null`, 'none'],
      ['tmux', tmux, 'none'],
      [
        'a program that mux does not know',
        () => `node -e 'process.stdout.write("\\x1b[?1049h" + 6 * 7); process.stdin.resume()'`,
        'none',
      ],
      ['tmux that a script runs', (world) => `${tmux(world)}; true`, 'none'],
      ["an editor's own terminal", () => vim(`terminal ++shell ${JOB}`), 'none'],
      ['another mux', (world) => `mux --sock ${world.path('inner')} -- sh -c 'printf "\\033[?1049h"; ${JOB}'`, 'none'],
    ])('%s', async ([, command, reader], { world }) => {
      const { type, printed } = await start(world, ['sh', '-c', command(world)]);
      await printed('42');
      expect(await type('l')).toBe(reader);
    });

    test('without /proc, an editor is known by its name, and tmux is not', async ({ world }) => {
      hideProc(world);
      const { type, printed } = await start(world, ['sh', '-c', `${editor()}; exec ${tmux(world)}`]);
      await printed('42');
      await until(async () => (await type('l')) === 'editor');
      await type(':q!\r');
      await printed('[0] ');
      expect(await type('a')).toBe('none');
    });
  });
});

describe('the client', () => {
  async function atPrompt(world, { args = [], hello = {}, predict = 'always' } = {}) {
    world.writeSettings(`predict: ${predict}\n`);
    const daemon = await FakeDaemon.start(world);
    const term = world.term(['mux', '--sock', daemon.socket, ...args], { screen: true });
    const { peer, id } = await daemon.attached(hello);
    await term.screen.waitFor(PROMPT);
    peer.link.send('echo', id, { input: 0, reader: 'prompt' });
    await peer.roundTrip();
    return { term, peer };
  }

  test('shows a key before its echo, and takes it back before it leaves the terminal', async ({ world }) => {
    const { term, peer } = await atPrompt(world);
    term.send('Q');
    await term.screen.waitFor(`${PROMPT} Q`);
    await peer.next('input');
    await term.detach();
    await term.screen.waitFor(new RegExp(`^${PROMPT}\\n[^Q]*\\[detached`));
  });

  test.for([
    ['the setting is never', { predict: 'never' }],
    ['the daemon is local', { predict: 'auto' }],
    ['it is read-only', { args: ['--read-only'] }],
  ])('guesses nothing and loads nothing where %s', async ([, options], { world }) => {
    const loaded = world.path('loaded');
    preload(
      world,
      `process.on('exit', () => Object.keys(require.cache).some((path) => /predictor|xterm/.test(path)) &&
        require('node:fs').writeFileSync('${loaded}', ''))`,
    );
    for (const [chosen, guesses] of [
      [options, false],
      [{}, true],
    ]) {
      const { term } = await atPrompt(world, chosen);
      term.send('Q');
      await term.detach();
      expect([term.output.includes('Q'), existsSync(loaded)]).toEqual([guesses, guesses]);
    }
  });
});

describe('on a slow link', () => {
  /** Types one key after another, until one is drawn as a guess. */
  async function untilGuessed(term) {
    term.read();
    await until(async () => {
      for (const key of 'QWZ') {
        term.send(key);
        if (/\x1b\[4m[QWZ]/.test(await term.readThrough(key))) return true;
      }
      return false;
    }, 'a guess');
  }

  test.for(['full screen', 'a split'])('keys are guessed in %s, and a password is not', async (where, { world }) => {
    const way = await wayBy(world, 'ws', { rttMs: 200 });
    way.far.write('.bashrc', `PS1='${PROMPT} '\n`);
    const term = await way.attach(['--', 'bash'], { screen: true });
    if (where === 'a split') {
      term.send('\x1c%\x1ch');
      await term.screen.waitFor(/e2e%>.*e2e%>/);
    }
    term.send('read -s x; echo "<$x>" | wc -c #');
    await untilGuessed(term);
    for (const key of '\rJKJK') term.send(key);
    // Typed this early, the kernel may echo them. A guess would be underlined.
    term.send('\n');
    await term.screen.waitFor(/^7\b/m);
    expect(term.output).not.toMatch(/\x1b\[4m[QWZ]*[JK]/);
  });

  test('nothing is guessed into a link that is down, and guesses resume after it', async ({ world }) => {
    const way = await wayBy(world, 'ws', { rttMs: 200 });
    const term = await way.attach([], { screen: true });
    await untilGuessed(term);
    way.relay.down = true;
    way.relay.cut();
    await term.screen.waitFor('gives up');
    term.send('Ж');
    const { refused } = way.relay;
    await until(() => way.relay.refused > refused + 1);
    expect(term.output).not.toContain('Ж');
    way.relay.down = false;
    await term.screen.waitUntil(() => !term.screen.text().includes('gives up'));
    await untilGuessed(term);
  });
});
