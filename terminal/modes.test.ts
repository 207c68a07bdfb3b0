import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toBytes } from '../protocol/bytes';
import { seeded } from '../protocol/testing/seeded';
import { inputModeChanges, ModeTracker, NO_INPUT_MODES } from './modes';
import { POINTER_STACK_MAX } from './state/pointer';
import { SETTING_LENGTH_MAX, SETTINGS_MAX } from './state/settings';
import { COLOUR_STACK_MAX } from './state/state';
import { createModel, describeModel, snapshotOf } from './testing/models';
import { cuts, program, split } from './testing/programs';

function undoOf(output, lengths = [1]) {
  const tracker = new ModeTracker();
  for (const chunk of split(output, lengths)) tracker.reader.read(chunk);
  return tracker.undo();
}

test.each([
  ['text \x1b[31mred\x1b[0m\r\n', ''],
  ['\x1b[?1049h\x1b[?1002h\x1b[>1u\x1b[<u\x1b[?1002l\x1b[?1049l\x1b[?12l\x1b[?25h', ''],
  ['\x1b[1m', '\x1b[m'],
  ['\x1b[?1002;1006;7727h\x1b[?25l', '\x1b[?25h\x1b[?7727l\x1b[?1006l\x1b[?1002l'],
  ['\x1b[>1u\x1b[?1049h\x1b[>5u\x1b[>7u', '\x1b[<2u\x1b[?1049l\x1b[<1u'],
  ['\x1b[?1049h\x1b[>5u\x1b[?1049l', '\x1b[?1047h\x1b[<1u\x1b[?1047l'],
  ['\x1b[2;9r', '\x1b7\x1b[r\x1b8'],
  ['\x1b]4;3;red\x07\x1b]11;blue\x07\x1b]8;;a\x07', '\x1b]8;;\x1b\\\x1b]104;3\x1b\\\x1b]111\x1b\\'],
  ['\x1b[?2026h\x1b]2;half a tit', '\x18\x1b\\\x1b[?2026l'],
])('%j is undone by %j', (output, undo) => {
  expect(undoOf(output)).toBe(undo);
});

const osc = (...texts) => texts.map((text) => `\x1b]${text}\x1b\\`).join('');

test.each([
  ['the pointer', osc('22;wait'), osc('22;text', '22;')],
  ['a stack of pointers', osc('22;>wait,grab'), osc('22;<', '22;<')],
  ["a tab's colour", osc('6;1;bg;red;brightness;9', '6;1;bg;blue;brightness;9'), osc('6;1;bg;*;default')],
  [
    'a profile and a badge',
    osc('1337;SetProfile=a', '1337;SetBadgeFormat=Yg=='),
    osc('1337;SetBadgeFormat=', '1337;SetProfile='),
  ],
  ['a user variable', osc('1337;SetUserVar=IS_NVIM=MQ=='), osc('1337;SetUserVar=IS_NVIM=')],
  ["kitty's colours", osc('21;background=red', '21;1=blue'), osc('21;1', '21;background')],
  ['a stack of colours', `\x1b[#P${osc('11;red')}`, `\x1b[#Q${osc('111')}`],
  ['the working directory', osc('7;file://box/tmp'), osc('7;')],
  ['a font and an application id', osc('50;fixed', '176;vim'), osc('176;', '50;#0')],
  ['options of the mouse and the keys', '\x1b[>1s\x1b[>1;2m\x1b[2q', '\x1b[0q\x1b[>1m\x1b[>0s'],
])('%s: undone, and restored by a snapshot', (_, output, undo) => {
  const model = createModel();
  model.print(output);
  expect([undoOf(output), undoOf(output + undo), model.state.replay()]).toEqual([undo, '', output]);
});

test('a locked keyboard is undone, and never restored', () => {
  const model = createModel();
  model.print('\x1b[2h');
  expect([undoOf('\x1b[2h'), model.state.replay()]).toEqual(['\x1b[2l', '']);
});

test('colours that were popped are not restored', () => {
  const model = createModel();
  model.print(osc('10;red', '30001', '10;blue', '11;blue', '30101'));
  expect(model.state.replay()).toBe(osc('10;red'));
});

test.each([
  ['pointers', POINTER_STACK_MAX, () => osc('22;>wait')],
  ['colour stacks', COLOUR_STACK_MAX, () => '\x1b[#P'],
  ['settings', SETTINGS_MAX, (at) => osc(`1337;SetUserVar=v${at}=MQ==`)],
])('only so many %s are undone', (_, limit, one) => {
  const undone = (count) =>
    undoOf(Array.from({ length: count }, (_, at) => one(at)).join(''), [4096]).match(/\x1b[\][]/g);
  expect([undone(limit).length, undone(limit + 1).length]).toEqual([limit, limit]);
});

test('a setting that is too long is undone, but not restored', () => {
  const replayed = [SETTING_LENGTH_MAX, SETTING_LENGTH_MAX + 1].map((length) => {
    const [model, output] = [createModel(), osc(`176;${'a'.repeat(length)}`)];
    model.print(output);
    expect(undoOf(output)).toBe(osc('176;'));
    return model.state.replay() === output;
  });
  expect(replayed).toEqual([true, false]);
});

test('whatever a program set, the undoing leaves the default modes', () => {
  const modesOf = (model) => {
    const { gridCursor, link, scrollRegion, tabs, drawingModes, state } = describeModel(model);
    const { labels: _, ...rest } = state;
    const on = [...model.state.modes.keys()].filter((mode) => model.state.isOn(mode) !== [7, 25].includes(mode));
    return {
      ...gridCursor,
      x: 0,
      y: 0,
      link,
      scrollRegion,
      tabs,
      drawingModes,
      on,
      ...rest,
    };
  };
  const property = fc.property(program, cuts, (output, lengths) => {
    const terminal = createModel();
    terminal.print(output + undoOf(output, lengths));
    expect(modesOf(terminal)).toEqual(modesOf(createModel()));
  });
  fc.assert(property, seeded(100));
});

test('input modes can be taken from any set to any other, and undone', () => {
  const modes = fc.record({
    cursorKeys: fc.boolean(),
    keypad: fc.boolean(),
    paste: fc.boolean(),
    focus: fc.boolean(),
    mouse: fc.constantFrom(0, 9, 1000, 1002, 1003),
    mouseEncoding: fc.constantFrom(0, 1005, 1006, 1015, 1016),
    kittyFlags: fc.nat(31),
    modifyOtherKeys: fc.nat(2),
  });
  const property = fc.property(modes, modes, (from, to) => {
    const terminal = createModel();
    const changes = inputModeChanges(NO_INPUT_MODES, from) + inputModeChanges(from, to);
    terminal.write(toBytes(changes));
    expect(terminal.state.inputModes()).toEqual(to);
    terminal.print(undoOf(changes));
    expect(terminal.state.inputModes()).toEqual(NO_INPUT_MODES);
    expect(inputModeChanges(to, to)).toBe('');
  });
  fc.assert(property, seeded(100));
});

test("a snapshot's history leaves nothing to undo, so a client may skip it", () => {
  let skipped = 0;
  const skippable = fc.property(program, (output) => {
    const model = createModel();
    model.write(toBytes(output));
    const [bytes, { start, end }] = [snapshotOf(model), model.snapshot().history];
    skipped += end - start;
    expect(undoOf(Buffer.concat([bytes.subarray(0, start), bytes.subarray(end)]))).toBe(undoOf(bytes));
  });
  fc.assert(skippable, seeded(300));
  expect(skipped).toBeGreaterThan(1000);
});
