import fc from 'fast-check';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { TerminalReport } from '../../protocol/screen';
import { seeded } from '../../protocol/testing/seeded';
import { isComplete, probeQueries, withReply } from './probe';

const REPLIES = [
  '\x1b]10;rgb:ffff/ffff/ffff\x1b\\',
  '\x1b]11;rgb:00/00/00\x07',
  '\x1b]4;1;rgb:cccc/0000/0000\x1b\\',
  '\x1b[4;500;900t',
  '\x1b[6;20;10t',
  '\x1bP>|kitty(0.35)\x1b\\',
  '\x1b[>1;4000;29c',
  '\x1b[?62;4c',
];

const reportOf = (replies) => replies.reduce((report, reply) => withReply(report, reply, { cols: 80, rows: 24 }), {});

test('replies add up to a report, which the last one completes', () => {
  expect(isComplete(reportOf(REPLIES.slice(0, -1)))).toBe(false);
  expect(reportOf(REPLIES)).toEqual({
    foreground: 'rgb:ffff/ffff/ffff',
    background: 'rgb:00/00/00',
    palette: [[1, 'rgb:cccc/0000/0000']],
    cell: { width: 10, height: 20 },
    name: 'kitty(0.35)',
    secondaryAttributes: '1;4000;29',
    attributes: '62;4',
  });
});

test('the query that every terminal answers comes last, and a console gets no other', () => {
  expect(probeQueries('xterm-256color')).toMatch(/\]11;\?.*\x1b\[c$/);
  expect(probeQueries('linux')).toBe('\x1b[c');
});

test('no damaged reply makes a report that a daemon would refuse', () => {
  const damaged = fc
    .tuple(fc.constantFrom(...REPLIES), fc.nat(24), fc.string({ unit: 'binary', maxLength: 3 }))
    .map(([reply, at, junk]) => reply.slice(0, at) + junk + reply.slice(at));
  const property = fc.property(fc.array(damaged), (replies) => v.is(TerminalReport, reportOf(replies)));
  fc.assert(property, seeded(300));
});

test.for([
  ['816;1120', { width: 14, height: 34 }],
  ['820;1124', { width: 14, height: 34 }],
  ['0;0', undefined],
  ['24;8', undefined],
])('a text area of %s pixels gives cells of %j', ([area, cell]) => {
  expect(reportOf([`\x1b[4;${area}t`]).cell).toEqual(cell);
});
