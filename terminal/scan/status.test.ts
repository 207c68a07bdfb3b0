import fc from 'fast-check';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { toBytes } from '../../protocol/bytes';
import { BLOCK_KINDS, REPORT_BYTES_MAX, STATES, StatusRecord } from '../../protocol/status';
import { seeded } from '../../protocol/testing/seeded';
import { createModel } from '../testing/models';
import { formatProgress, formatReport } from './status';

const base64 = (text) => Buffer.from(text).toString('base64');
const report = (body) => `\x1b]7501;${body}\x1b\\`;
const BLANK = { id: '', title: null, kind: null, message: null, app: null, progress: null };
const record = (fields) => ({ type: 'record', record: { ...BLANK, ...fields } });

/** What the scanner makes of output that must leave nothing in the log. */
function changesIn(output) {
  const model = createModel();
  expect(model.print(`a${output}b`)).toBe('ab');
  return model.seen.statuses;
}

test.for([
  [
    `state=blocked:kind=auth:id=a/b:app=x:progress=40:title=${base64('é')}:msg=cGkgMg`,
    record({ state: 'blocked', kind: 'auth', id: 'a/b', app: 'x', progress: 40, title: 'é', message: 'pi 2' }),
  ],
  [' state = done : new=1:junk:kind=auth:progress=5', record({ state: 'done' })],
  ['state=idle:state=working:progress=101:app=a b', record({ state: 'working' })],
  [`state=error:msg=${base64('a\u202eb')}`, record({ state: 'error', message: 'ab' })],
  ['state=clear', { type: 'clear', id: '' }],
  ['state=clear:id=a', { type: 'clear', id: 'a' }],
])('the report %s', ([body, change]) => {
  expect(changesIn(report(body))).toEqual([change]);
});

test.for([
  'state=asleep',
  'app=x',
  'state=done:id=a//b',
  'state=clear:id=',
  'state=done:msg=***',
  'state=done:msg=/w==',
  `state=done:msg=${base64('a\nb')}`,
  `state=done:title=${base64('\u009b2J')}`,
])('the report %s is dropped', (body) => {
  expect(changesIn(report(body))).toEqual([]);
});

test('a report may have 4,096 bytes, and no more', () => {
  const ofLength = (bytes) => report('state=done:x='.padEnd(bytes - report('').length, 'x'));
  expect([REPORT_BYTES_MAX, REPORT_BYTES_MAX + 1].map((bytes) => changesIn(ofLength(bytes)).length)).toEqual([1, 0]);
});

test.for([
  ['4;1;50', { style: 1, percent: 50 }],
  ['4;1;500', { style: 1, percent: 100 }],
  ['4;2', { style: 2, percent: null }],
  ['4;3;0', { style: 3, percent: null }],
  ['4;0;', undefined],
])('the progress bar %s', ([data, bar]) => {
  expect(changesIn(`\x1b]9;${data}\x07`)).toEqual([{ type: 'bar', bar }]);
  expect(changesIn(formatProgress(bar))).toEqual([{ type: 'bar', bar }]);
});

test('the query is answered in kind, ahead of a later one', () => {
  const model = createModel();
  expect(model.print('\x1b]7501;?\x07\x1b]7501;?\x1b\\\x1b[c')).toBe('');
  expect(model.seen.answers.join('')).toBe('\x1b]7501;?\x07\x1b]7501;?\x1b\\\x1b[?62;22c');
});

test("a shell's prompt mark and a full reset are announced", () => {
  const model = createModel();
  model.print('\x1b]133;B\x07\x1b]133;A;k=i\x07\x1bc');
  expect(model.seen.statuses).toEqual([{ type: 'prompt' }, { type: 'reset' }]);
});

const key = fc.constantFrom('state', 'kind', 'id', 'app', 'progress', 'msg', 'title', '__proto__', '', ' ');
const value = fc.oneof(
  fc.constantFrom(...STATES, ...BLOCK_KINDS, 'clear', 'a/b', '-1', '1e2', '=', '?', 'constructor'),
  fc.nat(200).map(String),
  fc.string({ unit: 'binary' }).map(base64),
  fc.string({ unit: 'grapheme' }).map(base64),
  fc.uint8Array().map(base64),
  fc.string({ unit: 'grapheme' }),
);
const body = fc
  .tuple(fc.constantFrom(...STATES), fc.array(fc.tuple(key, value), { maxLength: 6 }))
  .map(([state, pairs]) => [['state', state], ...pairs].map((pair) => pair.join('=')).join(':'));

test('any report, split anywhere, gives a valid and harmless record or none, which reads back the same', () => {
  let records = 0;
  const holds = (text, cut) => {
    const [model, bytes] = [createModel(), toBytes(report(text))];
    const at = cut % bytes.length;
    expect(model.print(bytes.subarray(0, at)) + model.print(bytes.subarray(at))).toBe('');
    expect(model.seen.statuses).toEqual(changesIn(report(text)));
    for (const change of model.seen.statuses.filter(({ type }) => type === 'record')) {
      records++;
      expect(v.parse(StatusRecord, change.record)).toEqual(change.record);
      expect(Object.values(change.record).join('')).not.toMatch(/[\p{Cc}\u202a-\u202e]/u);
      expect(changesIn(formatReport(change.record))).toEqual([change]);
    }
  };
  fc.assert(fc.property(body, fc.nat(), holds), seeded(500));
  expect(records).toBeGreaterThan(50);
});
