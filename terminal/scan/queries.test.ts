import { expect, test } from 'vitest';
import { createModel } from '../testing/models';

const REPORT = {
  name: 'kitty(0.30)',
  attributes: '62;4;22',
  secondaryAttributes: '1;4000;30',
  background: 'rgb:ffff/eeee/dddd',
  palette: [[1, 'rgb:aaaa/0000/0000']],
  cell: { width: 9, height: 20 },
};

/** What the program did first, its query, the answer with no report, and the answer with one if that differs. */
const QUERIES = [
  ['\x1b[3;7H', '\x1b[6n', '\x1b[3;7R'],
  ['x'.repeat(20), '\u009b6n', '\x1b[1;20R'],
  ['\x1b[2;4r\x1b[?6h\x1b[2;2H', '\x1b[?6n', '\x1b[?2;2;1R'],
  ['', '\x1b[5n', '\x1b[0n'],
  ['', '\x1b[0c', '\x1b[?62;22c', '\x1b[?62;4;22c'],
  ['', '\x1bZ', '\x1b[?62;22c', '\x1b[?62;4;22c'],
  ['', '\x1b[>c', '\x1b[>1;10;0c', '\x1b[>1;4000;30c'],
  ['', '\x1b[=c', '\x1bP!|00000000\x1b\\'],
  ['', '\x1b[>q', '\x1bP>|mux\x1b\\', '\x1bP>|kitty(0.30)\x1b\\'],
  ['\x1b[?2004h', '\x1b[?2004$p', '\x1b[?2004;1$y'],
  ['\x1b[?6h\x1b7\x1b[?6l\x1b8', '\x1b[?6$p', '\x1b[?6;1$y'],
  ['', '\x1b[?2026$p', '\x1b[?2026;2$y'],
  ['\x1b[?2031h', '\x1b[?2031$p', '\x1b[?2031;1$y'],
  ['\x1b[?69h', '\x1b[?69$p', '\x1b[?69;0$y'],
  ['', '\x1b[?2048$p', '\x1b[?2048;0$y'],
  ['\x1b[4h', '\x1b[4$p', '\x1b[4;1$y'],
  ['\x1b[1;4:3;38;2;1;2;3m', '\x1bP$qm\x1b\\', '\x1bP1$r0;1;4:3;38;2;1;2;3m\x1b\\'],
  ['\x1b[2;4r', '\x1bP$qr\x1b\\', '\x1bP1$r2;4r\x1b\\'],
  ['\x1b[5 q', '\x1bP$q q\x1b\\', '\x1bP1$r5 q\x1b\\'],
  ['', '\x1bP$qrm -rf\x1b\\', '\x1bP0$r\x1b\\'],
  ['', '\x1bP+q436f\x1b\\', '\x1bP1+r436f=323536\x1b\\'],
  ['', '\x1bP+q4d73\x1b\\', '\x1bP1+r4d73=1B5D35323B25703125733B257032257307\x1b\\'],
  ['', '\x1bP+qrm -rf\x1b\\', '\x1bP0+r\x1b\\'],
  ['', '\x1b[?2;1S', '\x1b[?2;3;0S', '\x1b[?2;0;180;100S'],
  ['', '\x1b[18t', '\x1b[8;5;20t'],
  ['', '\x1b[14t', '\x1b[4;80;160t', '\x1b[4;100;180t'],
  ['', '\x1b[16t', '\x1b[6;16;8t', '\x1b[6;20;9t'],
  ['\x1b]2;rm -rf\x07', '\x1b[21t', '\x1b]l\x1b\\'],
  ['', '\x1b]11;?\x07', '\x1b]11;rgb:0000/0000/0000\x07', '\x1b]11;rgb:ffff/eeee/dddd\x07'],
  ['\x1b]11;#102030\x07', '\x1b]11;?\x1b\\', '\x1b]11;rgb:1010/2020/3030\x1b\\'],
  [
    '\x1b]4;1;#fff\x07\x1b]104\x07',
    '\x1b]4;1;?\x07',
    '\x1b]4;1;rgb:cdcd/0000/0000\x07',
    '\x1b]4;1;rgb:aaaa/0000/0000\x07',
  ],
  ['', '\x1b]4;67;?\x07', '\x1b]4;67;rgb:5f5f/8787/afaf\x07'],
  ['', '\x1b[?996n', '\x1b[?997;1n', '\x1b[?997;2n'],
  ['\x1b[>1u\x1b[>5u\x1b[=2;2u', '\x1b[?u', '\x1b[?7u'],
  ['\x1b[>1u\x1b[?1049h', '\x1b[?u', '\x1b[?0u'],
  ['\x1b[>4;2m', '\x1b[?4m', ''],
  ['', '\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\', '', '\x1b_Gi=31;OK\x1b\\'],
  ['', '\x05', ''],
  ['', '\x1b[1;1;1;1;1;1*y', ''],
  ['', '\x1b]50;?\x07', ''],
  ['', '\x1b[>1;10;0c', ''],
];

test.each(QUERIES)('after %j, the query %j is taken out and answered', (before, query, plain, reported = plain) => {
  for (const [report, answer] of [
    [{}, plain],
    [REPORT, reported],
  ]) {
    const model = createModel();
    model.report = report;
    expect(model.print(`${before}${query}\x1b[H`)).toBe(`${before}\x1b[H`);
    while (model.backlog.asked) model.work();
    expect(model.seen.answers).toEqual(answer ? [answer] : []);
  }
});

test('answers keep their order, each as of its own place in the output', () => {
  const model = createModel();
  model.print('\x1b[5n');
  expect(model).toMatchObject({ backlog: { asked: false }, expanded: false, seen: { answers: ['\x1b[0n'] } });
  model.print('a\x1b[6n\x1b[?25$p\x1b[?25lb\x1b[6n\x1b[5nc');
  expect(model).toMatchObject({ backlog: { asked: true }, seen: { answers: ['\x1b[0n'] } });
  model.catchUp();
  expect(model.seen.answers.slice(1)).toEqual(['\x1b[1;2R', '\x1b[?25;1$y', '\x1b[1;3R', '\x1b[0n']);
});

test('a list that both sets and asks for colours goes on without its queries', () => {
  const model = createModel();
  expect(model.print('\x1b]4;1;#102030;1;?\x07\x1b]10;?;#405060\x07')).toBe(
    '\x1b]4;1;#102030\x1b\\\x1b]11;#405060\x1b\\',
  );
  model.print('\x1b]11;?\x07');
  expect(model.seen.answers).toEqual([
    '\x1b]4;1;rgb:1010/2020/3030\x07',
    '\x1b]10;rgb:ffff/ffff/ffff\x07',
    '\x1b]11;rgb:4040/5050/6060\x07',
  ]);
});

test.each([
  [['a=T,i=7;QUJD'], ['i=7']],
  [['i=7,m=1;QUJD', 'm=1;QUJD', 'm=0;', 'a=T;QUJD'], ['i=7']],
  [['i=7,m=1;QUJD', 'm=1;QUJD'], []],
  [['a=p,i=7,p=2'], ['i=7,p=2']],
  [['a=T;QUJD', 'a=T,i=7,q=1;QUJD', 'i=7,q=2,m=1;QUJD', 'm=0;', 'a=d,d=i,i=7'], []],
])('the kitty image commands %j pass, and are acknowledged once as %j', (commands, acknowledged) => {
  const output = commands.map((command) => `\x1b_G${command}\x1b\\`).join('');
  const answersFor = (report) => {
    const model = Object.assign(createModel(), { report });
    expect(model.print(output)).toBe(output);
    return model.seen.answers;
  };
  expect(answersFor(REPORT)).toEqual(acknowledged.map((ids) => `\x1b_G${ids};OK\x1b\\`));
  expect(answersFor({})).toEqual([]);
});
