import { afterAll, describe, expect, test } from 'vitest';
import { concat, toBytes, toText } from '../protocol/bytes';
import { PROMPT_MARK_MAX } from './limits';
import { ModeTracker } from './modes';
import { createModel, shown, snapshotOf } from './testing/models';
import { Tmux } from './testing/tmux';

const SIZE = { cols: 80, rows: 24 };
const numbered = (count, from = 1) => Array.from({ length: count }, (_, n) => `line ${from + n}\r\n`).join('');
const LINES = numbered(19);

/** What a program wrote before an attach, and what it writes after it. */
const STATES = {
  pen: ['\x1b[1;3;38;2;10;200;30;48;5;17mbefore', ' after'],
  underlines: ['\x1b[4:3;58;5;196mcurly\x1b[59m plain\x1b[0m \x1b[4:2;58;2;255;255;255mdouble', ' more'],
  'scroll region': [`${LINES}\x1b[1;8r\x1b[8;1H`, '\nA\nB\nC'],
  origin: [`${LINES}\x1b[5;12r\x1b[?6h\x1b[2;2H\x1b[B\x1b[9G`, 'here\x1b[1;1Htop'],
  'saved cursor': ['\x1b[5;5H\x1b[31;4:3m\x1b(0\x1b7\x1b(B\x1b[0m\x1b[20;1H', 'q\x1b8q'],
  'character sets': ['\x1b(0lqqk\x1b(B\x1b)0\x0ex', 'mqqj\x0f text'],
  'tab stops': ['\x1b[3g\x1b[1;4H\x1bH\x1b[1;30H\x1bH\r\n', '\t\ta\x1b[3;40H\x1b[Zb'],
  'pending wrap': [`${'x'.repeat(79)}\x1b[31my\x1b[32m`, 'z'],
  'pending wrap after a wide character': [`${'x'.repeat(78)}語\x1b[m`, 'z'],
  'insert without wrap': ['abcdef\r\x1b[4h\x1b[?7l12', '3'],
  'a character to repeat': ['ab', '\x1b[5b'],
  'both screens': [`${numbered(40)}\x1b[44m\x1b[?1049h\x1b[m\x1b[2J\x1b[Heditor`, '\x1b[?1049lshell'],
  'the old alternate screen': [`${LINES}\x1b7\x1b[?47h\x1b[Heditor`, '\x1b[?47l\x1b8shell'],
  'input modes': ['\x1b[?1049h\x1b[?25l\x1b[?1h\x1b=\x1b[?1002h\x1b[?1006h\x1b[Hmenu', ''],
  'wide and combined characters': [`日本語 e\x1b[1m\u0301\x1b[m 🚀 ${'x'.repeat(67)}語尾`, '|'],
  'the cursor after recent emoji': ['🥲 🫠 🩷 > ', '|'],
  'the cursor after joined emoji': ['👩\u200d💻 \x1b[1m👨\u200d👩\u200d👧 ready', '|'],
  'the cursor inside a line with joined emoji': ['👩\u200d💻 echo one\b\b\b', '|'],
  'a border after a joined emoji': ['| 👩\u200d🔬 lab\x1b[20G|\r\n| plain\x1b[20G|\r\n', ''],
  'a border where the text before it ends': ['👩\u200d🔬 lab\x1b[9G| 👩\u200d🔬\x1b[1;30H|', '!'],
  'a border that was drawn before the emoji': ['\x1b[20G|\r👩\u200d🔬 lab\r\n', ''],
  'borders in history': ['👩\u200d🔬 lab     \x1b[20G|\r\n'.repeat(30), ''],
  'a relative move after a joined emoji': ['👩\u200d🔬 lab\x1b[3Cend\r\n', ''],
  'a cursor that was placed after a joined emoji': ['👩\u200d🔬 a longer text\x1b[9G', '|'],
  'a screen that was cleared': [`${numbered(40)}$ \x1b[H\x1b[2J$ `, 'ls'],
  'a screen that was erased from its first cell': [`${LINES}\x1b[H\x1b[Jtop`, '\x1b[2H\x1b[J'],
  "a window's name, which a shell sets under screen or tmux": ['\x1bkvim\x1b\\text', '|'],
  'history with soft wraps': [`${'\x1b[42m0123456789\x1b[m'.repeat(21)}\r\n`.repeat(20), 'more'],
  'history that SU scrolled': [`${LINES}\x1b[3S`, 'more'],
  'half a sequence': ['plain \x1b[38;5;', '208morange'],
};

describe('in tmux', () => {
  const tmux = new Tmux();
  afterAll(() => tmux.stop());

  test.each(Object.entries(STATES))('a snapshot keeps %s', (_, [before, after]) => {
    const session = shown(toBytes(before), SIZE);
    const attached = concat([snapshotOf(session), session.write(toBytes(after))]);
    expect(tmux.play(attached, SIZE)).toEqual(tmux.play(toBytes(before + after), SIZE));
  });

  test('undoing a snapshot leaves the default modes, and the cursor where it was', () => {
    const modes =
      '\x1b[3g\x1b[2;20r\x1b[3;6H\x1b[?1049h\x1b[?6h\x1b[?7l\x1b[4h\x1b[?25l\x1b[?1h\x1b=\x1b[?1003h\x1b[?1006h';
    const snapshot = snapshotOf(shown(toBytes(`${modes}\x1b(0\x1b[31mq`), SIZE));
    const tracker = new ModeTracker();
    tracker.reader.read(snapshot);
    const left = tmux.play(concat([snapshot, toBytes(`${tracker.undo()}q`)]), SIZE);
    const fresh = tmux.play(toBytes('\x1b[3;6Hq'), SIZE);
    expect(left).toEqual(fresh);
  });
});

test('a snapshot restores what only the terminal acts on', () => {
  const sets = [
    '\x1b[?7727h',
    '\x1b[5 q',
    '\x1b[>4;2m',
    '\x1b]4;1;#102030\x1b\\',
    '\x1b]11;red\x1b\\',
    '\x1b]2;title\x1b\\',
  ];
  const link = '\x1b]8;id=1;https://a.example/\x1b\\here\x1b]8;;\x1b\\';
  const model = shown(toBytes(`${sets.join('')}${link}\x1b[>1u\x1b[?1049h\x1b[>5u\x1b[>7u`));
  const snapshot = toText(snapshotOf(model));
  for (const sequence of [...sets, link]) expect(snapshot).toContain(sequence);
  expect(snapshot).toMatch(/\x1b\[>1u.*\x1b\[\?1049h.*\x1b\[>5u\x1b\[>7u/s);
});

test('a snapshot does not clear the terminal', () => {
  const model = shown(toBytes(`${LINES}\x1b[2J\x1b[3J\x1bc${LINES}\x1b[?3h`));
  expect(toText(snapshotOf(model))).not.toMatch(/\x1bc|\x1b\[\d?J|\x1b\[\?3h/);
});

test('a cap on history keeps the newest rows', () => {
  const model = shown(toBytes(numbered(50)));
  expect(shown(snapshotOf(model, { historyBytes: 20 })).rowsOf()).toEqual(model.rowsOf().slice(-7));
});

test('across a resize, each line still lands in the scrollback once', () => {
  const model = createModel();
  model.print(`${'w'.repeat(30)}\r\n${numbered(10)}`);
  const since = model.offset;
  model.print(numbered(10, 11));
  model.resize({ cols: 12, rows: 8 });
  const client = shown(snapshotOf(model, { after: since }), model.size);
  expect(client.rowsOf().join('\r\n')).toBe(numbered(14, 7));
});

describe('a scrollback that the program erased', () => {
  test('is erased in a terminal that has older lines, and in no other', () => {
    const model = createModel();
    model.print(numbered(10));
    const before = model.offset;
    model.print(`\x1b[H\x1b[2J\x1b[3J${numbered(10, 21)}`);
    for (const each of [model, createModel({ saved: model.save() })]) {
      const erases = (after) => toText(snapshotOf(each, { after })).includes('\x1b[3J');
      expect([erases(before), erases(model.offset), erases(undefined)]).toEqual([true, false, false]);
    }
  });
});

test('a prompt that is redrawn at the top of the screen adds nothing to history', () => {
  const model = shown(toBytes('\r\x1b[J~/src\r\n> echo\x1b[A'.repeat(3)));
  expect(model.rowsOf().filter(Boolean)).toEqual(['~/src', '> echo']);
});

describe('prompt marks', () => {
  const mark = (text) => `\x1b]133;${text}\x1b\\`;
  const command = (output) => `${mark('A')}$ ${mark('B')}ls\r\n${mark('C')}${output}${mark('D;0')}`;
  const marksOf = (model) => toText(snapshotOf(model)).replace(/\x1b\]133;(.*?)\x1b\\/g, '<$1>');

  test('come back where they were, from history and from the screen, and are no part of the text', () => {
    const model = shown(toBytes(command('one\r\n').repeat(9) + command(numbered(40))));
    expect(marksOf(model)).toContain(`${'<A>$ <B>ls\r\n<C>one\r\n<D;0>'.repeat(9)}<A>$ <B>ls\r\n<C>line 1\r\n`);
    expect(marksOf(model)).toContain('line 40\r\n<D;0>');
    expect(model.rowsOf({ ansi: true }).slice(0, 2)).toEqual(['$ ls', 'one']);
  });

  test('stay with their text through a resize', () => {
    const model = shown(toBytes(`${'w'.repeat(30)}\r\n${mark('A')}${'p'.repeat(25)}${mark('B')}ls\r\n`));
    for (const cols of [7, 40, 20]) {
      model.resize({ cols, rows: 5 });
      expect(marksOf(model)).toContain(`w\r\n<A>${'p'.repeat(25)}<B>ls`);
    }
  });

  test('outlive a redraw of the prompt, are not doubled by one, and go with a screen that is erased', () => {
    const model = shown(toBytes(`${mark('A')}%   \r \r\x1b[K$ ${mark('B')}\r$ ${mark('B')}`));
    expect(marksOf(model)).toMatch(/^<A>\$ <B>\r\n/);
    model.print('\x1b[2J\x1b[3J');
    expect(marksOf(model)).not.toContain('<');
  });

  test('keep their options, up to a limit', () => {
    const options = (length) => `C;cmdline=${'x'.repeat(length - '133;C;cmdline='.length)}`;
    expect(marksOf(shown(toBytes(mark(options(PROMPT_MARK_MAX)))))).toContain(`<${options(PROMPT_MARK_MAX)}>`);
    expect(marksOf(shown(toBytes(mark(options(PROMPT_MARK_MAX + 1)))))).toContain('<C>');
  });
});

describe('rows that a larger client pulled out of history', () => {
  function visited(size, meanwhile = '') {
    const model = createModel();
    model.print(`${numbered(6)}${'w'.repeat(30)}\r\n${numbered(6, 7)}`);
    const [since, had] = [model.offset, model.rowsOf().slice(0, -5)];
    model.resize(size);
    const followed = model.resizeStamp;
    model.print(meanwhile);
    model.resize({ cols: 20, rows: 5 });
    const sent = (after) => shown(snapshotOf(model, { after }), model.size).rowsOf();
    return { model, had, sent, since, followed };
  }

  test.each([
    [{ cols: 20, rows: 11 }, ''],
    [{ cols: 50, rows: 9 }, numbered(20, 13)],
    [{ cols: 9, rows: 30 }, 'more\r\n'],
  ])('are not sent again to a terminal that kept them, after %j', (size, meanwhile) => {
    const { model, had, sent, since } = visited(size, meanwhile);
    expect([...had, ...sent(since)]).toEqual(model.rowsOf());
  });

  test('are sent where the scrollback was erased meanwhile', () => {
    const again = createModel();
    again.print(numbered(8));
    const { offset } = again;
    again.resize({ cols: 20, rows: 12 });
    again.print(`\x1b[2J\x1b[3J\x1b[H${numbered(30)}`);
    expect(shown(snapshotOf(again, { after: offset }), again.size).rowsOf()).toEqual(again.rowsOf());
  });

  test('are sent to the terminal that pulled them too, and where they were changed', () => {
    const same = visited({ cols: 20, rows: 7 });
    expect(same.sent(same.followed)).toHaveLength(7);
    const changed = visited({ cols: 20, rows: 7 }, '\x1b7\x1b[Hnew\x1b8');
    expect(changed.sent(changed.since)[0]).toMatch(/^new/);
  });
});
