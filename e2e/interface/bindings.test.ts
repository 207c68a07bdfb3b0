// Keys of the user's own, and the actions that a program can ask for.
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { muxa } from '../muxa/muxa';
import { test } from '../rig/fixture';
import { Recorder } from '../rig/terminal/recorder';
import { focusOf, sized, withSplits } from '../rig/terminal/tiles';

test('keys are bound and unbound, with and without the prefix, and the help shows them', async ({ world }) => {
  world.writeSettings("keys: {'|': split-right, '%': none}\nbareKeys: {alt-h: focus-left}\n");
  const term = await withSplits(world, '%|', [], { rows: 30 });
  await sized(world, 'main 50x29, 1.2 50x29');
  term.send('\x1bh');
  expect(await focusOf(world, term)).toBe('main');
  term.chord('?');
  await term.screen.waitFor(/\| +split-right[\s\S]*M-h +focus-left \(no prefix\)/);
});

test.for([
  ['keys: {x: splat-right}', /settings\.yaml:1: keys\.x is splat-right.*the nearest is split-right/],
  ['keys:\n  x: zoom\n  C-Lefft: zoom', /settings\.yaml:3: .*is not a key; the nearest is C-Left/],
  ['bareKeys:\n  M-h: zoom\n  alt-h: none', /settings\.yaml:3: .*the same key/],
  ['bareKeys: {C-\\: zoom}', /is the prefix/],
  ['bareKeys: {M-x: select-tile}', /does not say which window/],
  ['keys: {x: }', /has no action/],
  ["keys: {'|': split-window -h}", /for that tmux command, write split-right$/m],
  ['keys: {g: display-popup -E lazygit}', /write \{popup: COMMAND\}/],
  ['keys: {g: run}', /has no command to run/],
  ['keys: {g: {popup: top, run: top}}', /exactly one of/],
  ['keys: {g: {action: zoom, except: vim}}', /is only for bareKeys/],
  ['prefix: C-m', /:1: prefix is the same byte as Enter/],
  ['prefix: Hyper', /:1: prefix is not a key/],
])('%j is refused in one line', async ([settings, complaint], { world }) => {
  world.writeSettings(settings);
  const term = world.term(['mux']);
  expect(await term.exited()).toBe(2);
  expect(term.output.trim().split('\n')).toEqual([expect.stringMatching(complaint)]);
});

test('an excepted program gets the bare keys itself', async ({ world }) => {
  world.writeSettings('bareKeys: {C-h: focus-left}\nbareKeysExcept: [cat]\n');
  const recorder = new Recorder(world);
  const term = await withSplits(world, '%');
  term.type(`. ${world.write('record', recorder.argv[2])}`);
  await term.screen.waitFor(/local#main\/1\.2 cat/);
  term.send('\x08.');
  expect(await recorder.through('.')).toBe('\x08.');
});

test('each bare key has its own exceptions', async ({ world }) => {
  world.writeSettings('bareKeys: {C-h: {action: focus-left, except: [cat]}, C-b: focus-left}\n');
  const recorder = new Recorder(world);
  const term = await withSplits(world, '%');
  term.type(`. ${world.write('record', recorder.argv[2])}`);
  await term.screen.waitFor('local#main/1.2 cat');
  term.send('\x08.\x02');
  expect(await recorder.through('.')).toBe('\x08.');
  expect(await focusOf(world, term)).toBe('main');
});

test('any key can be the prefix, and the prefix twice can be bound', async ({ world }) => {
  world.writeSettings("prefix: '`'\nkeys: {'`': last, e: send-prefix}\n");
  const term = await withSplits(world, '');
  term.send('`c``');
  expect(await focusOf(world, term)).toBe('main');
  term.send('echo `eexpr 6 \\* 7`e-x\r');
  await term.screen.waitFor('42-x');
});

test('`mux do` splits, moves the focus and zooms, and does nothing else', async ({ world }) => {
  const term = await withSplits(world, '');
  await term.ok('mux do split-right && mux do focus-left');
  await sized(world, 'main 50x19, 1.2 50x19');
  expect(await focusOf(world, term)).toBe('main');
  await term.ok('mux do zoom');
  await sized(world, 'main 101x20, 1.2 50x19');
  expect(await term.sh('mux do toggle-agent')).toMatchObject({
    status: 2,
    output: expect.stringContaining('cannot ask for'),
  });
});

test('`mux do` needs a session whose split has the focus', async ({ world }) => {
  expect((await world.run(['mux', 'do', 'zoom'])).stderr).toContain('run this inside a session');
  await muxa(world, 'new', '-s', 'aside');
  await withSplits(world, '');
  expect((await muxa(world, 'run', '-s', 'aside', 'mux do zoom')).output).toContain('no client is showing');
});

test("the manual's keys move through vim's windows, and on to the next tile", async ({ world }) => {
  const manual = readFileSync('docs/splits.md', 'utf8');
  world.writeSettings(/```yaml\n([^`]*)/.exec(manual)[1]);
  world.write('.vimrc', /```vim\n([^`]*)/.exec(manual)[1]);
  const term = await withSplits(world, '%h');
  term.type('vim -O one two');
  await term.screen.waitFor(/local#main vim[\s\S]*one.*two/);
  term.send('\x0c\x0c');
  await term.screen.waitUntil(() => term.screen.cursor.x > 50);
  expect(await focusOf(world, term)).toBe('main/1.2');
  term.send("\x08:echo 'in' expand('%')\r");
  await term.screen.waitFor('in two');
});
