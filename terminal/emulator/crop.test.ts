import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { toBytes } from '../../protocol/bytes';
import { seeded } from '../../protocol/testing/seeded';
import { createModel } from '../testing/models';
import { cuts, flood, junk, program, size, split } from '../testing/programs';
import { copyScreen, cropScreen } from './crop';

test('a crop that keeps unchanged rows equals one that draws them all', () => {
  const output = fc.oneof(program.map(toBytes), program.map(toBytes), flood.map(toBytes), junk);
  const crops = fc.array(fc.tuple(size, fc.boolean()), { minLength: 1, maxLength: 2 });
  const property = fc.property(size, output, cuts, crops, (modelSize, bytes, lengths, views) => {
    const model = createModel(modelSize);
    for (const [index, chunk] of split(bytes, lengths).entries()) {
      model.write(chunk);
      const grid = model.currentGrid();
      const [view, links] = views[(index >> 3) % views.length];
      const crop = { ...view, links };
      expect(cropScreen(grid, crop, true)).toEqual(cropScreen(copyScreen(grid), crop, true));
    }
  });
  fc.assert(property, seeded(300));
});

test('after a keystroke, only its row is read', () => {
  const model = createModel({ cols: 5, rows: 3 });
  model.print('one\r\n$ ');
  const grid = model.currentGrid();
  model.screen(model.size);
  model.print('x');
  model.catchUp();
  const row = vi.spyOn(grid, 'row');
  expect(model.screen(model.size).lines).toEqual(['one  ', '$ x  ', '     ']);
  expect(new Set(row.mock.calls.flat())).toEqual(new Set([1]));
});

test.each([
  ['a reset', '', '\x1bc'],
  ['the alternate screen', '', '\x1b[?1049h'],
  ['the normal screen', '\x1b[?1049h', '\x1b[?1049l'],
  ['a new alternate screen', '\x1b[?1049h', '\x1b[?1049l\x1b[?1049h'],
])('%s replaces a row outside the scroll region', (_, first, then) => {
  const model = createModel({ cols: 3, rows: 3 });
  const lastRowAfter = (output) => {
    model.print(output);
    model.catchUp();
    return model.screen(model.size).lines[2];
  };
  expect([`\x1b[1;2r${first}\x1b[3Hold\x1b[H`, then].map(lastRowAfter)).toEqual(['old', '   ']);
});
