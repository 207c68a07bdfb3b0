// What mux learns from a terminal that answers in its own way, and what it takes back from any terminal.
import { execFileSync } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { PROMPT, until } from '../rig';
import { test } from '../rig/fixture';

const TIOCSWINSZ = "$^O eq 'linux' ? 0x5414 : 0x80087467";
const ASK_PIXELS = String.raw`bash -c 'read -sd t -p "$(printf "\033[14t")" reply 2>/dev/tty; echo $reply | cut -c3-'`;

async function expectPixels(term, pixels) {
  await until(async () => (await term.ok(ASK_PIXELS)) === `4;${pixels}`, `a text area of ${pixels}`);
}

test('a terminal that tells only the size of its text area gives that of a cell, again after a resize', async ({
  world,
}) => {
  const term = world.term(['mux', '--', 'bash', '--norc'], { answers: true });
  let area = '816;1120';
  term.screen.xterm.options.windowOptions = { getWinSizePixels: true };
  term.screen.xterm.parser.registerCsiHandler({ final: 't' }, ([which]) => {
    if (which === 14) term.send(`\x1b[4;${area}t`);
    return which === 14;
  });
  await term.screen.waitFor(PROMPT);
  await expectPixels(term, area);
  area = '600;1000';
  term.resize(100, 30);
  await expectPixels(term, area);
});

test("a terminal's device gives the size of a cell, again when only the pixels change", async ({ world }) => {
  const set = (width, height) =>
    `open T, '<', $ARGV[0]; $_ = pack 'S4', 24, 80, ${width}, ${height}; ioctl T, ${TIOCSWINSZ}, $_`;
  const start = ['sh', '-c', 'perl -e "$0" /dev/tty; exec mux -- bash --norc', set(1120, 816)];
  const term = world.term(start, { answers: true });
  await term.screen.waitFor(PROMPT);
  await expectPixels(term, '816;1120');
  execFileSync('perl', ['-e', set(800, 480), readlinkSync(`/proc/${term.pid}/fd/0`)]);
  await expectPixels(term, '480;800');
});

test('a progress bar, a pointer and a badge go with their session, and come back with it', async ({ world }) => {
  const set = ['\x1b]9;4;3', '\x1b]22;wait', '\x1b]1337;SetBadgeFormat=Yg=='];
  const undone = ['\x1b]9;4;0', '\x1b]22;\x1b', '\x1b]1337;SetBadgeFormat=\x1b'];
  const term = await world.attach(['--', 'bash', '--norc']);
  const isSet = (at) => term.output.lastIndexOf(set[at]) > term.output.lastIndexOf(undone[at]);
  const allAre = (wanted) => until(() => set.every((_, at) => isSet(at) === wanted), `all to be ${wanted}`);
  term.type(`printf '${set.join('\\a').replaceAll('\x1b', '\\033')}\\a'; read`);
  await allAre(true);
  term.chord('c');
  await allAre(false);
  term.chord('p');
  await allAre(true);
  term.kill('SIGTERM');
  await term.exited();
  expect(set.filter((_, at) => isSet(at))).toEqual([]);
});

test('chords, copy mode and a question take the keys of a Russian layout, and a search takes its letters', async ({
  world,
}) => {
  const term = await world.attach(['--', 'bash', '--norc'], { screen: true });
  term.type("printf 'груша\\nслива\\n'");
  await term.screen.waitFor(/^слива/m);
  term.chord('х');
  await term.screen.waitFor('q leave');
  term.send('?слива\rлнн');
  await term.expect(`]52;c;${Buffer.from('груша').toString('base64').slice(0, 12)}`);
  term.chord('ч');
  await term.screen.waitFor('y/n');
  term.send('н');
  await term.exited();
  expect(term.output).not.toContain('detached');
});
