import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { NO_BYTES, toBytes, toText } from '../../../protocol/bytes';
import { READERS } from '../../../protocol/echo';
import { seeded } from '../../../protocol/testing/seeded';
import { TYPED_BYTES_MAX } from '../../../terminal/input/typed-text';
import { TerminalWriter } from '../../../terminal/paint/writer';
import { createModel, describeModel } from '../../../terminal/testing/models';
import { cuts, program, split } from '../../../terminal/testing/programs';
import { PENDING_MAX } from './engine';
import { Predictor } from './predictor';

const [LEFT, RIGHT, BACKSPACE] = ['\x1b[D', '\x1b[C', '\x7f'];

/** A terminal behind a predictor, and one that gets the same output with none. */
function setUp(size = { cols: 20, rows: 4 }) {
  const [terminal, plain] = [createModel(size), createModel(size)];
  const scene = { terminal, plain, written: '', sent: 0, guesses: 0 };
  const writer = new TerminalWriter((output) => {
    scene.written += typeof output === 'string' ? output : toText(output);
    terminal.print(output);
  });
  const predictor = new Predictor(0);
  predictor.snapshot(NO_BYTES, size);
  const show = (bytes = NO_BYTES) => {
    const sketch = predictor.sketch();
    if (sketch) scene.guesses++;
    writer.output(bytes, sketch);
  };
  return Object.assign(scene, {
    predictor,
    print(output) {
      const bytes = typeof output === 'string' ? toBytes(output) : output;
      plain.print(bytes);
      predictor.output(bytes);
      show(bytes);
    },
    type(...keys) {
      for (const bytes of keys.map(toBytes)) {
        scene.sent += bytes.length;
        predictor.typed(bytes, scene.sent);
        show();
      }
    },
    report(reader, input = scene.sent) {
      predictor.report({ input, reader });
      show();
    },
    /** Each key is echoed and reported before the next. */
    echo(keys, reader = 'editor') {
      for (const key of keys) {
        scene.type(key);
        scene.print(key);
        scene.report(reader);
      }
    },
    /** The cursor's row, with a bar at the cursor. */
    row() {
      const { lines, cursor } = terminal.currentGrid() && terminal.screen(size);
      const cells = lines[cursor.y].replace(/\x1b\[[\d;]*m/g, '').replace(/[日本]/g, '$&\0');
      return `${cells.slice(0, cursor.x)}|${cells.slice(cursor.x)}`.replaceAll('\0', '').trimEnd();
    },
  });
}

function atPrompt(output = '$ ', size) {
  const scene = setUp(size);
  scene.print(output);
  scene.report('prompt');
  return scene;
}

describe('at a new prompt', () => {
  test.for([
    [['l', 's'], '$ ls|'],
    [['日', '本', BACKSPACE], '$ 日|'],
    [['a', 'c', LEFT, 'b'], '$ ab|c'],
    [['a', '日', 'c', LEFT, BACKSPACE], '$ a|c'],
    [['a', 'b', LEFT, LEFT, LEFT, RIGHT], '$ a|b'],
    [['a', BACKSPACE, BACKSPACE, BACKSPACE, 'b'], '$ b|'],
    [['\x1b[97u', '\x1bOD'], '$ |a'],
    [['a', '\t', 'b'], '$ a|'],
    [['a', '\x1b[200~', 'b'], '$ a|'],
    [['a', '\u0301', 'b'], '$ a|'],
    [[...'abcdefghijklmnopqrstuvwxyz'], '$ abcdefghijklmnopq|'],
  ])('%j shows %s before any echo', ([keys, row]) => {
    const scene = atPrompt();
    scene.type(...keys);
    expect(scene.row()).toBe(row);
  });

  test('the guesses that remain stay while echoes arrive, in any colour', () => {
    const scene = atPrompt();
    scene.type(...'make');
    scene.print('m');
    scene.print('\b\x1b[31mma\x1b[m');
    scene.report('editor', 1);
    expect(scene.row()).toBe('$ make|');
  });

  test('a suggestion is overwritten, and a right prompt stays', () => {
    const scene = atPrompt('$ \x1b[10C[git]\r\x1b[2C');
    scene.type('m');
    expect(scene.row()).toBe('$ m|         [git]');
    scene.print('m\x1b[90make\x1b[m\b\b\b');
    scene.type('a');
    expect(scene.row()).toBe('$ ma|ke      [git]');
  });

  describe('with a suggestion', () => {
    /** The shell has suggested the rest of "make all" for "ma". */
    function suggested() {
      const scene = atPrompt();
      scene.echo('ma');
      scene.print('\x1b[90mke all\x1b[m\x1b[6D');
      return scene;
    }

    function accepted() {
      const scene = suggested();
      scene.type(RIGHT);
      scene.print('ke all');
      scene.report('editor');
      scene.type(BACKSPACE);
      scene.print('\b\x1b[90ml\x1b[m\b');
      scene.report('editor');
      return scene;
    }

    test.for([
      [[...'ke '], '$ make |all'],
      [['n'], '$ man|'],
      [['k', 'o'], '$ mako|'],
      [[BACKSPACE], '$ m|ake all'],
      [[BACKSPACE, BACKSPACE], '$ |'],
      [[BACKSPACE, 'v'], '$ mv|'],
      [[RIGHT, 'x'], '$ ma|ke all'],
    ])('%j shows %s', ([keys, row]) => {
      const scene = suggested();
      scene.type(...keys);
      expect(scene.row()).toBe(row);
    });

    test('Backspace over one that was accepted only moves the cursor, and underlines nothing', () => {
      const scene = accepted();
      scene.predictor.underline = true;
      scene.type(...BACKSPACE.repeat(4));
      expect(scene.row()).toBe('$ mak|e all');
      expect(scene.terminal.rowsOf({ ansi: true })[0]).not.toMatch(/[[;]4[;m]/);
    });

    test('Backspace erases again once the shell has dropped it', () => {
      const scene = suggested();
      scene.echo('ke');
      scene.type(BACKSPACE);
      scene.print('\b\x1b[K');
      scene.report('editor');
      scene.type(BACKSPACE);
      expect(scene.row()).toBe('$ ma|');
    });
  });

  test.for([
    ['abcdefghij', [BACKSPACE], '$ abcdefghi|   [git]'],
    ['abcdefghij', [RIGHT], '$ abcdefghij|  [git]'],
    ['abcdefghij', ['k', 'l'], '$ abcdefghijkl|'],
    ['a    b', [...Array(5).fill(LEFT), 'x'], '$ ax|    b     [git]'],
  ])('beside a right prompt, %j and then %j shows %s', ([echoed, keys, row]) => {
    const scene = atPrompt('$ \x1b[12C[git]\r\x1b[2C');
    scene.echo(echoed);
    scene.type(...keys);
    expect(scene.row()).toBe(row);
  });

  test('highlighting is not taken for a suggestion, and does not spread to a blank', () => {
    const scene = atPrompt();
    scene.echo('#abc');
    scene.print('\x1b[4D\x1b[4;90m#abc\x1b[m');
    scene.type(' ');
    expect(scene.terminal.rowsOf({ ansi: true })[0]).toMatch(/#abc\x1b/);
    scene.type(LEFT, LEFT, LEFT, 'x');
    expect(scene.row()).toBe('$ #ax|bc');
  });

  test('a key that was on its way when the prompt came is shown, unless it follows Enter', () => {
    const scene = setUp();
    scene.type('\r', 'a', '\r', 'b');
    scene.print('$ ');
    scene.report('prompt', 1);
    expect(scene.row()).toBe('$ a|');
  });

  test('a wrong guess goes, with those after it', () => {
    const scene = atPrompt();
    scene.type('a', 'b');
    scene.report('editor', 1);
    expect(scene.row()).toBe('$ |');
  });

  test('backspace is predicted through a line from the history, and stops at the prompt', () => {
    const scene = atPrompt();
    scene.type('\x1b[A');
    scene.print('make');
    scene.report('editor');
    scene.type(BACKSPACE);
    scene.print('\b\x1b[K');
    scene.report('editor');
    scene.type(...BACKSPACE.repeat(5), 'Z');
    expect(scene.row()).toBe('$ |');
  });

  test('guesses are underlined on request, and only they', () => {
    const scene = atPrompt();
    scene.predictor.underline = true;
    scene.type('a');
    scene.print('a');
    scene.type('b');
    expect(scene.terminal.rowsOf({ ansi: true })[0]).toBe('$ a\x1b[0;4mb\x1b[m');
  });

  test.for([
    [TYPED_BYTES_MAX, true],
    [TYPED_BYTES_MAX + 1, false],
  ])('%i bytes in one read are predicted: %s', ([length, shown]) => {
    const scene = atPrompt('$ ', { cols: 80, rows: 4 });
    scene.type('a'.repeat(length));
    expect(scene.row().includes('a')).toBe(shown);
  });

  test.for([
    [PENDING_MAX, PENDING_MAX],
    [PENDING_MAX + 1, PENDING_MAX - 1],
  ])('of %i pending keys, %i are shown', ([typed, shown]) => {
    const scene = atPrompt('', { cols: 200, rows: 4 });
    scene.type(...'a'.repeat(typed));
    expect(scene.row()).toBe(`${'a'.repeat(shown)}|`);
  });

  test('a painted tile has the guess in its screen, within the width of its session', () => {
    const session = createModel({ cols: 6, rows: 2 });
    session.print('$ ');
    session.catchUp();
    const predictor = new Predictor(0);
    predictor.screen(session.screen({ cols: 10, rows: 2 }));
    predictor.report({ input: 0, reader: 'prompt' });
    predictor.typed(toBytes('abcdef'), 6);
    expect(predictor.guessedScreen()).toMatchObject({ lines: ['$ abc ', ' '.repeat(10)], cursor: { x: 5, y: 0 } });
  });
});

describe('a key is shown only in a confirmed epoch', () => {
  const shows = (scene) => {
    scene.type('Z');
    return scene.written.includes('Z');
  };
  const after = (output) => {
    const scene = atPrompt();
    scene.type('\r');
    scene.print(`\r\n${output}`);
    scene.report('plain');
    return scene;
  };

  test.for([
    ['editor', 'a', true],
    ['plain', 'a', false],
    ['plain', 'ab', true],
    ['none', 'abcdef', false],
    ['editor', '  ', false],
    ['editor', '***', false],
  ])('with the reader %s, after an echo of %j: %s', ([reader, keys, shown]) => {
    const scene = after('? ');
    scene.echo(keys, reader);
    expect(shows(scene)).toBe(shown);
  });

  test('a cell that already held the character confirms nothing', () => {
    const scene = after('ll\r');
    scene.type('l');
    scene.print('\x1b[C');
    scene.report('editor');
    expect(shows(scene)).toBe(false);
  });

  test('erasing masks confirms no text', () => {
    const scene = after('? ');
    scene.echo('**');
    scene.type(BACKSPACE);
    scene.print('\b \b');
    scene.report('editor');
    expect(shows(scene)).toBe(false);
  });

  test.for([
    ['\x07', true],
    ['\r\nPIN: ', false],
    ['\rPIN:', false],
  ])('after the output %j, which no key asked for: %s', ([output, shown]) => {
    const scene = after('? ');
    scene.echo('ab');
    scene.print(output);
    expect(shows(scene)).toBe(shown);
  });

  test('a reset ends the epoch', () => {
    const scene = atPrompt();
    scene.type('\r');
    scene.predictor.reset(scene.sent);
    scene.report('prompt', 0);
    expect(shows(scene)).toBe(false);
  });
});

describe('for any output, keys and timing', () => {
  const size = fc.record({ cols: fc.integer({ min: 2, max: 40 }), rows: fc.integer({ min: 1, max: 5 }) });
  const output = fc.tuple(program, cuts).map(([text, lengths]) => split(text, lengths));
  const steps = (keys, readers) =>
    fc.array(
      fc.oneof(
        { weight: 4, arbitrary: fc.record({ key: fc.constantFrom(...keys) }) },
        { weight: 3, arbitrary: fc.constant({ print: true }) },
        fc.record({ echo: fc.constantFrom('a', 'b', '日') }),
        { weight: 2, arbitrary: fc.record({ reader: fc.constantFrom(...readers), behind: fc.nat(3) }) },
      ),
      { maxLength: 80, size: 'max' },
    );

  function play(scene, chunks, script) {
    for (const { key, print, echo, reader, behind } of script) {
      if (key) scene.type(key);
      if (print) scene.print(chunks.shift() ?? NO_BYTES);
      if (echo) scene.echo(echo);
      if (reader) scene.report(reader, Math.max(scene.sent - behind, 0));
    }
  }

  test('the terminal ends exactly as it would without prediction', () => {
    const keys = ['a', 'b', ' ', '日', 'é', BACKSPACE, LEFT, RIGHT, '\r'];
    let guesses = 0;
    const property = fc.property(
      size,
      output,
      steps(keys, [...READERS, 'prompt', 'prompt']),
      (size, chunks, script) => {
        const scene = setUp(size);
        scene.predictor.underline = script.length % 2 === 0;
        play(scene, [...chunks], script);
        scene.report('none');
        guesses += scene.guesses;
        expect(describeModel(scene.terminal)).toEqual(describeModel(scene.plain));
      },
    );
    fc.assert(property, seeded(300));
    expect(guesses).toBeGreaterThan(300);
  });

  test('no key that follows Enter is written, until a prompt or an echo confirms it', () => {
    const secret = steps(['Ж', 'Ф', BACKSPACE, LEFT], ['none', 'plain', 'editor']);
    const property = fc.property(output, secret, (chunks, script) => {
      const scene = atPrompt();
      scene.type('Ю', '\r');
      expect(scene.written).toContain('Ю');
      play(
        scene,
        [...chunks],
        script.filter(({ echo }) => !echo),
      );
      expect(scene.written).not.toMatch(/[ЖФ]/);
    });
    fc.assert(property, seeded(200));
  });
});
