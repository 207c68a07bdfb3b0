import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readRoster } from './roster-file';

const folder = mkdtempSync(join(tmpdir(), 'roster-'));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content) {
  writeFileSync(join(folder, 'r.yaml'), content);
  return readRoster(join(folder, 'r.yaml'), { local: true, starting: true });
}

const HEAD = 'name: fleet\nsessions:\n  - name: a\n';

test('values are the text as written', async () => {
  const values = [
    '1.10',
    'true',
    'no',
    '007',
    '0x1F',
    '1e3',
    'null',
    '~',
    '',
    'large:high',
    '12:30',
    '$HOME',
    '2001-01-01',
  ];
  const { sessions } = await read(
    `${HEAD}    command: [sleep, 1.50]\n    env:\n${values.map((value, n) => `      V${n}: ${value}\n`).join('')}`,
  );
  expect(Object.values(sessions[0].env)).toEqual(values);
  expect(sessions[0].command).toEqual(['sleep', '1.50']);
});

test.for(['', 'socket:', "socket: ''", 'socket: ~', 'socket: null'])('%j is the default socket', async (line) => {
  expect((await read(`${line}\n${HEAD}`)).socket).toBeUndefined();
});

test('anchors and merges share values', async () => {
  const { sessions } = await read(`${HEAD}    env: &shared {A: 1, B: 1}\n  - name: b\n    env: {B: 2, <<: *shared}`);
  expect(sessions[1].env).toEqual({ A: '1', B: '2' });
});

const LAYOUTS = `${HEAD}  - name: b\n  - name: c\nlayouts:\n  - `;

test('a layout nests columns and rows, with sizes', async () => {
  const { layouts } = await read(`${LAYOUTS}columns: [a, {rows: [b, c]}]\n    sizes: [60%, 40]`);
  expect(layouts).toMatchObject([
    {
      axis: 'columns',
      children: [
        { id: 'a', weight: 60 },
        { axis: 'rows', weight: 40, children: [{ id: 'b' }, { id: 'c' }] },
      ],
    },
  ]);
});

test.for([
  [`${LAYOUTS}columns: [a, d]`, ":7: layouts[0].columns[1] is d; name one of this roster's sessions"],
  [`${LAYOUTS}columns: [a, a]`, 'is a, which has a place already'],
  [`${LAYOUTS}columns: [a]`, 'has fewer than two parts'],
  [`${LAYOUTS}{columns: [a, b], rows: [c]}`, 'needs either columns or rows'],
  [`${LAYOUTS}{rows: [a, b], sizes: [1]}`, 'has 1 number for 2 parts'],
  [`${LAYOUTS}{rows: [a, b], sizes: [1, half]}`, 'sizes[1] is not a size'],
  [`${LAYOUTS}&own {rows: [*own, a]}`, 'is nested too deeply'],
  ['', ':1: name is missing'],
  ['name: fleet', ':1: sessions is missing'],
  ['name: fleet\nsessions: a', ':2: sessions is not a list'],
  [`${HEAD}  - command: top`, ':4: sessions[1].name is missing'],
  [`${HEAD}  - name: a b`, ':4: sessions[1].name is not a name'],
  [`${HEAD}  - name: a`, ':4: sessions[1].name is a, as an earlier'],
  [`${HEAD}    comand: top`, ':4: sessions[0].comand is not a known key'],
  [`${HEAD}    command: []`, ':4: sessions[0].command names no program'],
  [`${HEAD}    env: [A=1]`, ':4: sessions[0].env is not a map'],
  [`${HEAD}    env:\n      A: {b: c}`, ':5: sessions[0].env.A is not a single value'],
  [`${HEAD}    env: {A: "\\0"}`, ':4: sessions[0].env.A holds a NUL'],
  [`${HEAD}    env: {A: *star}`, ':4: sessions[0].env.A names an anchor'],
  [`${HEAD}    env: {A: !bang x}`, ':4: "env: {A: !bang x}" is not valid YAML'],
  [`${HEAD}    env: &own {<<: [*own, *own]}`, 'merges itself'],
  [`${HEAD}    tags: {roster: other}`, ':4: sessions[0].tags.roster is set by'],
  [`${HEAD}socket: ${'s'.repeat(200)}`, ':4: socket is too long'],
  [Buffer.from(`${HEAD}    env: {A: é}`, 'latin1'), ':4: this line is not UTF-8'],
])('%j is refused', async ([content, complaint]) => {
  await expect(read(content)).rejects.toMatchObject({
    code: 'bad_roster',
    message: expect.stringContaining(complaint),
  });
});
