import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { RECORDS_PASSED_ON_MAX } from '../../../protocol/status';
import { makeSession } from '../../testing/daemon';
import { FLOOD_REPORTS, REST_MS_PER_REPORT } from '../output/read-pacer';
import { LOOKS } from './job-watch';
import { RECORDS_MAX } from './records';
import { PUBLISHING } from './session-status';

vi.mock('../pty');
beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const report = (body) => `\x1b]7501;state=${body}\x1b\\`;
const PROMPT = '\x1b]133;A\x07';

function start() {
  const session = makeSession({ facts: { id: 'id' } });
  const say = (...bodies) => session.printLine(bodies.map(report).join(''));
  return Object.assign(session, { say, kinds: () => session.attention.list.map(({ kind }) => kind) });
}

test('the most urgent record speaks for the session, and clearing an id clears those below it', () => {
  const session = start();
  session.say('working:app=make', 'done:id=ab', 'blocked:id=a/b:kind=auth');
  expect(session.status.current).toEqual({
    state: 'blocked',
    kind: 'auth',
    message: null,
    app: 'make',
    progress: null,
  });
  session.say('clear:id=a');
  expect(session.status.reports.records.map(({ id }) => id)).toEqual(['', 'ab']);
  expect(session.kinds()).toEqual([]);
  session.printLine('\x1bc');
  expect(session.status.current).toBeNull();
});

test('a progress bar fills in the progress, counts as working by itself, and ends at a prompt', () => {
  const session = start();
  session.printLine('\x1b]9;4;1;30\x07');
  expect(session.status.current).toMatchObject({ state: 'working', progress: 30 });
  session.say('blocked');
  expect(session.status.current).toMatchObject({ state: 'blocked', progress: 30 });
  session.printLine(PROMPT);
  expect([session.status.current, session.kinds()]).toEqual([null, []]);
});

test('`done` outlasts a prompt, and people are shown it until the next command', () => {
  const session = start();
  session.say('done');
  session.printLine(`${PROMPT}\x1b]2;a title\x07`);
  expect(session.info()).toMatchObject({
    shownStatus: { state: 'done', message: 'a title' },
    attention: { text: 'done' },
  });
  session.type('make\r');
  expect(session.info()).toMatchObject({ status: { state: 'done', message: null }, shownStatus: null });
});

test('a repeated report raises attention again only after an answer', () => {
  const session = start();
  session.say('blocked');
  session.attention.clear();
  session.say('blocked:progress=5');
  expect(session.kinds()).toEqual([]);
  session.type('y');
  session.say('blocked');
  expect(session.kinds()).toEqual(['blocked']);
});

test('past the limit the oldest record goes, but not one that is blocked', () => {
  const session = start();
  const ids = () => session.status.save().records.map(({ id }) => id);
  session.say('blocked:id=first', ...Array.from({ length: RECORDS_MAX - 1 }, (_, n) => `working:id=${n}`));
  expect(ids().slice(0, 2)).toEqual(['first', '0']);
  session.say('working:id=last');
  expect([ids().length, ...ids().slice(0, 2)]).toEqual([RECORDS_MAX, 'first', '1']);
  expect(session.status.reports.records).toHaveLength(RECORDS_PASSED_ON_MAX);
});

test('a flood of reports causes a bounded amount of work outside its session, and the last one holds', () => {
  const session = start();
  const counts = { status: 0, raised: 0, recorded: 0 };
  for (const name of Object.keys(counts)) session.events.on(name, () => counts[name]++);
  const ticks = 20;
  for (let tick = 0; tick < ticks; tick++) {
    session.say(...Array.from({ length: 1000 }, (_, n) => `blocked:id=${tick}/${n}:msg=${btoa(`${tick} ${n}`)}`));
    vi.advanceTimersByTime(PUBLISHING.gapMs);
  }
  expect(Object.values(counts)).toEqual(Array(3).fill(PUBLISHING.burst + ticks));
  expect(session.status.current.message).toBe(`${ticks - 1} 999`);
  expect(session.status.save().records).toHaveLength(RECORDS_MAX);
  expect(session.log.end).toBe(ticks * '\r\n'.length);
});

test.for(['working', 'unknown'])('a program that floods with reports of the state %s has to wait', (state) => {
  const session = start();
  const reading = () => ({ paused: session.pty.setPaused.mock.lastCall[0], batches: session.pty.batchesReads });
  session.say(...Array(FLOOD_REPORTS - 1).fill(state));
  expect(reading()).toEqual({ paused: false, batches: true });
  session.say(...Array(Math.ceil(10 / REST_MS_PER_REPORT)).fill(state));
  vi.advanceTimersByTime(9);
  expect(reading()).toEqual({ paused: true, batches: false });
  vi.advanceTimersByTime(2);
  expect(reading()).toEqual({ paused: false, batches: false });
  session.printLine('text');
  expect(reading().batches).toBe(true);
});

test('a job that stays silent is looked at a few times, and then never again', async () => {
  const session = start();
  const look = vi.spyOn(session.jobWatch, 'look').mockResolvedValue(true);
  session.printLine('working');
  await vi.advanceTimersByTimeAsync(2 * LOOKS.lastMs);
  expect(look).toHaveBeenCalledTimes(7);
  await vi.advanceTimersByTimeAsync(3_600_000);
  expect(look).toHaveBeenCalledTimes(7);
});
