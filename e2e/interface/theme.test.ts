// A terminal's colours change while a client is attached.
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { until } from '../rig';
import { test } from '../rig/fixture';

const [REPORTS_ON, REPORTS_OFF] = ['\x1b[?2031h', '\x1b[?2031l'];
const colours = (level) => `\x1b]11;rgb:${level}/${level}/${level}\x1b\\\x1b[?62c`;

/** Answers the client's next probe. */
async function answer(term, level) {
  await term.expect('\x1b[>c\x1b[c');
  term.send(colours(level));
}

test('a program that asked is told of a new theme and gets its colours, in sight or not; another is not told', async ({
  world,
}) => {
  const logs = { asking: world.write('asking', ''), other: world.write('other', '') };
  const listen = (name) => `stty raw -echo; printf 'ready${name === 'asking' ? '\\033[?2031h' : ''}'
    head -c 9 >>${logs[name]}; printf '\\033]11;?\\007'; cat >>${logs[name]}`;
  const awaitTheme = `stty raw -echo; until printf '\\033]11;?\\007'; head -c 24 | grep -q 1111; do :; done`;
  const term = world.term(['mux', '-s', 'asking', '--', 'sh', '-c', `${awaitTheme}; ${listen('asking')}`]);
  await answer(term, '1111');
  await term.expect('ready');
  await world.ok(['muxa', 'new', '-s', 'other', '--', 'sh', '-c', listen('other')]);
  term.send('\x1csother\r');
  await until(async () => (await world.session('other')).clients === 1);

  term.send('\x1b[?997;2n');
  await answer(term, 'fafa');
  await until(() => readFileSync(logs.asking, 'utf8') === '\x1b[?997;2n\x1b]11;rgb:fafa/fafa/fafa\x07');
  term.send('nine keys');
  await until(() => readFileSync(logs.other, 'utf8') === 'nine keys\x1b]11;rgb:fafa/fafa/fafa\x07');
});

test('the client keeps the reports on whatever a program sets, and turns them off when it leaves', async ({
  world,
}) => {
  const term = await world.attach();
  const lastSet = () => term.output.match(/\x1b\[\?2031[hl]/g).at(-1);
  expect(lastSet()).toBe(REPORTS_ON);
  term.type("printf '\\033[?2031l'");
  await term.expect(REPORTS_OFF);
  await term.expect(REPORTS_ON);
  await term.detach();
  expect(lastSet()).toBe(REPORTS_OFF);
});
