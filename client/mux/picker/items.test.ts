import { expect, test } from 'vitest';
import { textWidth } from '../../../terminal/width';
import { itemsFor, sessionItems } from './items';
import { drawPicker, shareRows } from './picture';

const session = (name, facts = {}) => ({
  ...{ id: name, name, title: '', command: ['bash'], foreground: 'bash', cwd: '/home/me', state: 'idle' },
  ...{ lastExitCode: null, ports: [], attention: null, usedAt: 0, workspace: name.split('/')[0], window: 1, ...facts },
});
const source = (label, sessions) => ({ label, host: { live: true }, listing: { sessions, home: '/home/me' } });

const SOURCES = [
  source('local', [session('notes', { foreground: 'nvim', usedAt: 2 }), session('api', { usedAt: 1 })]),
  source('box', [
    session('api-tests', { attention: { kind: 'bell', text: '', at: 5 } }),
    session('deploy', { cwd: '/home/me/src/インフラ/terraform', attention: { kind: 'bell', text: '', at: 4 } }),
  ]),
];
const SESSIONS = sessionItems(SOURCES, () => [], { hidden: [] });
const found = (query) => itemsFor(query, SESSIONS, SOURCES).map((item) => item.label ?? `+${item.hostLabel}`);

test.for([
  ['', ['box#deploy', 'box#api-tests', 'local#notes', 'local#api']],
  ['api', ['local#api', 'box#api-tests', '+box']],
  ['box api', ['box#api-tests']],
  ['nvim', ['local#notes', '+local', '+box']],
  ['terra', ['box#deploy', '+local', '+box']],
  ['dply', ['box#deploy', '+local', '+box']],
  ['box#new', ['+box']],
  ['me@lab#new', ['+me@lab']],
  ['no/such/name', []],
])('the query %j gives %j', ([query, labels]) => {
  expect(found(query)).toEqual(labels);
});

test.for([40, 80, 200])('no row is wider than %i columns', (cols) => {
  const size = { cols, rows: 24 };
  const items = itemsFor('', SESSIONS, SOURCES);
  const view = { query: '', items, selected: 1, top: 0, sessions: SESSIONS, preview: [], now: 9 };
  const { lines } = drawPicker({ ...view, ...shareRows(size, items.length) }, size);
  const widths = lines.slice(1, 7).map((line) => textWidth(line.replace(/\x1b\[[\d;]*m/g, '')));
  expect(Math.max(...widths)).toBe(cols);
});

test('a workspace of several windows has a heading, and its name finds that first', () => {
  const sources = [
    source('box', [session('api'), session('web', { usedAt: 2 }), session('api/tests', { window: 2, usedAt: 3 })]),
  ];
  const sessions = sessionItems(sources, () => [], { hidden: [] });
  const rows = (query) => itemsFor(query, sessions, sources).map(({ kind, name }) => `${kind} ${name}`);
  expect(rows('')).toEqual(['workspace api', 'session api', 'session api/tests', 'session web']);
  expect(rows('api')).toEqual(['workspace api', 'session api', 'session api/tests']);
  expect(rows('tests')).toEqual(['session api/tests', 'create tests']);
});
