// Predicted echo against what real shells then draw, with suggestions, highlighting and a right prompt.
import { expect } from 'vitest';
import { Predictor } from '../../client/mux/predict/predictor';
import { toBytes } from '../../protocol/bytes';
import { createModel } from '../../terminal/testing/models';
import { spareFish } from '../muxa/muxa';
import { need, until } from '../rig';
import { test } from '../rig/fixture';

const [RIGHT, BACKSPACE] = ['\x1b[C', '\x7f'];
const SIZE = { cols: 24, rows: 6 };

const ZSHRC = `PS1='$ ' RPS1='[git]' HISTFILE=~/history HISTSIZE=9
source /usr/share/zsh-autosuggestions/zsh-autosuggestions.zsh
source /usr/share/zsh-syntax-highlighting/zsh-syntax-highlighting.zsh
`;
const FISH_CONFIG = `set fish_greeting
function fish_prompt; echo -n '$ '; end
function fish_right_prompt; echo -n '[git]'; end
`;

function rowOf({ lines, cursor }) {
  const cells = lines[cursor.y].replace(/\x1b\[[\d;:]*m/g, '');
  return `${cells.slice(0, cursor.x)}|${cells.slice(cursor.x)}`.replace(/ +(\[git\])? *$/, (_, right) =>
    right ? ' [git]' : '',
  );
}

/** Each step is a keystroke, the row that the shell draws for it, and the prediction if that is another row. */
async function follow(term, steps) {
  const [model, predictor] = [createModel(SIZE), new Predictor(0)];
  let input = 0;
  const drawn = async (row) => {
    const current = () => {
      model.print(Buffer.from(term.read()));
      model.catchUp();
      return rowOf(model.screen(SIZE));
    };
    await until(
      () => current() === row,
      () => `${row}, not ${current()}`,
    );
    predictor.screen(model.screen(SIZE));
    predictor.report({ input, reader: input === 0 ? 'prompt' : 'editor' });
  };
  await drawn('$ | [git]');
  for (const [key, real, predicted = real] of steps) {
    input += key.length;
    predictor.typed(toBytes(key), input);
    expect(rowOf(predictor.guessedScreen() ?? model.screen(SIZE))).toBe(predicted);
    term.send(key);
    await drawn(real);
  }
}

test('zsh, with zsh-autosuggestions and zsh-syntax-highlighting', async ({ world }) => {
  world.write('.zshrc', ZSHRC);
  world.write('history', 'echo plum\n');
  await follow(world.term([need('zsh')], { ...SIZE, answers: true }), [
    ['e', '$ e|cho plum [git]', '$ e| [git]'],
    ['c', '$ ec|ho plum [git]'],
    ['x', '$ ecx| [git]'],
    [BACKSPACE, '$ ec|ho plum [git]', '$ ec| [git]'],
    // Accepting a suggestion begins a new epoch, in which the first motion and the first character are not predicted.
    [RIGHT, '$ echo plum| [git]', '$ ec|ho plum [git]'],
    [BACKSPACE, '$ echo plu|m [git]', '$ echo plum| [git]'],
    [BACKSPACE, '$ echo pl|um [git]'],
    [BACKSPACE, '$ echo p|lum [git]'],
    ['e', '$ echo pe| [git]', '$ echo p|lum [git]'],
    ...[...'aches1'].map((key, at) => [key, `$ echo pe${'aches1'.slice(0, at + 1)}| [git]`]),
    [BACKSPACE, '$ echo peaches| [git]'],
  ]);
});

test('fish', async ({ world }) => {
  spareFish(world);
  world.write('.config/fish/config.fish', FISH_CONFIG);
  world.write('.local/share/fish/fish_history', '- cmd: echo plum\n  when: 1\n');
  await follow(world.term([need('fish')], { ...SIZE, answers: true }), [
    ['e', '$ e|cho plum [git]', '$ e| [git]'],
    ...[...'cho pl'].map((key, at) => [key, `$ ${'echo plum'.slice(0, at + 2)}|${'echo plum'.slice(at + 2)} [git]`]),
    [BACKSPACE, '$ echo p| [git]', '$ echo p|lum [git]'],
    [BACKSPACE, '$ echo | [git]'],
    ['p', '$ echo p|lum [git]', '$ echo p| [git]'],
    ['e', '$ echo pe| [git]'],
  ]);
});
