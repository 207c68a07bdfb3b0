import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toBytes, toText } from '../protocol/bytes';
import { seeded } from '../protocol/testing/seeded';
import { inputModeChanges, ModeTracker, NO_INPUT_MODES } from './modes';
import { createModel, describeModel } from './testing/models';
import { cuts, program, split } from './testing/programs';

function undoOf(output, lengths = [1]) {
  const tracker = new ModeTracker();
  for (const chunk of split(output, lengths)) tracker.feed(chunk);
  const undo = toText(tracker.undo());
  expect(tracker.undo()).toHaveLength(0);
  return undo;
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
