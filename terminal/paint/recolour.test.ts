import { expect, test } from 'vitest';
import { applyScreenUpdate, ScreenDiffer } from '../../protocol/screen';
import { createModel } from '../testing/models';
import { recolour } from './recolour';

const SIZE = { cols: 2, rows: 1 };
const osc = (text) => `\x1b]${text}\x07`;

/** The SGR parameters with which the first cell is painted, after an upgrade. */
function styleOf(output) {
  const model = createModel(SIZE);
  model.print(`${output}x`);
  const screen = createModel({ ...SIZE, saved: model.save() }).screen(SIZE);
  return /([\d;:]*)mx/.exec(recolour(screen.lines[0], SIZE.cols, screen))?.[1] ?? '';
}

test.for([
  ['both defaults', osc('10;#010203;rgb:b3/00/01'), '0;38;2;1;2;3;48;2;179;0;1'],
  ['a name', osc('11;Dark Slate Grey'), '0;48;2;47;79;79'],
  ["X11's own names", osc('10;green;gray20'), '0;38;2;0;255;0;48;2;51;51;51'],
  ['the palette', `${osc('4;4;#000001;12;#000002')}\x1b[34;104m`, '0;38;2;0;0;1;48;2;0;0;2'],
  ['the underline', `${osc('4;200;#000001')}\x1b[58;5;200;31m`, '0;31;58:2::0:0:1'],
  ['a true colour over the default', `${osc('10;red')}\x1b[38;2;1;1;1m`, '0;38;2;1;1;1'],
  ['a reset of one index', `${osc('4;1;blue;2;blue') + osc('104;1')}\x1b[31;42m`, '0;31;48;2;0;0;255'],
  [
    'a reset of all',
    `${osc('4;1;blue') + osc('10;red;red') + ['104', '110', '111'].map(osc).join('')}\x1b[31m`,
    '0;31',
  ],
  ['no colour', osc('11;constructor'), ''],
  ['reverse video', '\x1b[?5h\x1b[31m', '0;7;41'],
  ['reverse video of inverse text', `\x1b[?5h${osc('11;red')}\x1b[7m`, '0;48;2;255;0;0'],
])('%s', ([, output, style]) => {
  expect(styleOf(output)).toBe(style);
});

test('the background covers a short line to its full width', () => {
  const blue = '\x1b[0;48;2;0;0;255m';
  expect(recolour('a', 3, { colours: { background: 0xff } })).toBe(`${blue}a${blue}  \x1b[m`);
});

test('colours are sent only when they change', () => {
  const model = createModel(SIZE);
  const differ = new ScreenDiffer();
  let client;
  const sent = [osc('12;red'), 'x', osc('112')].map((output) => {
    model.print(output);
    model.catchUp();
    const update = differ.update(1, model.screen(SIZE));
    client = applyScreenUpdate(client, update);
    return [update.colours, client.colours.cursor];
  });
  expect(sent).toEqual([
    [{ cursor: 0xff0000 }, 0xff0000],
    [undefined, 0xff0000],
    [{}, undefined],
  ]);
});
