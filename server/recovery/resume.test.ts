// A simulation of resuming after a crash. Each seeded history of output is cut off at each write to the journal in turn.
import { tmpdir } from 'node:os';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { NO_BYTES } from '../../protocol/bytes';
import { seeded } from '../../protocol/testing/seeded';
import { replayedModel } from '../session/saving/replay';
import { makeSession, SIZE, textOf } from '../testing/daemon';
import { Journal } from './journal';
import { JournalContents } from './live-state';
import { RING_BYTES } from './output-ring';
import { SessionJournal } from './session-journal';

const power = vi.hoisted(() => ({ writesLeft: Infinity }));
vi.mock('node:fs', async (original) => {
  const fs = await original();
  return {
    ...fs,
    writeSync: (fd, bytes, ...rest) => (power.writesLeft-- > 0 ? fs.writeSync(fd, bytes, ...rest) : bytes.length),
  };
});
vi.mock('../session/pty');

const IDENTITY = { pid: 1, start: '' };
const line = (number) => `${number} `.padEnd(70, '.');

/** Each step prints that many lines, or with 0 saves. Returns what the next daemon finds, and what clients had been sent. */
function crashAfter(writes, steps) {
  const journal = new Journal();
  const session = makeSession({ facts: { id: 'id', leader: IDENTITY, parent: IDENTITY } });
  session.pty.handle.fd = 0;
  power.writesLeft = Infinity;
  new SessionJournal(journal, session, () => {});
  journal.renew([tmpdir()]);
  power.writesLeft = writes;
  const seen = { sent: 0, lines: 0, saved: undefined };
  session.events.on('output', () => power.writesLeft >= 0 && Object.assign(seen, { sent: session.log.end }));
  for (const count of steps) {
    if (power.writesLeft < 0) break;
    if (count > 0) session.printLine(Array.from({ length: count }, () => line(seen.lines++)).join('\r\n'));
    else {
      seen.saved = { checkpoint: session.model.save(), output: NO_BYTES };
      session.disk.savedTo = session.log.end;
      session.events.emit('saved');
    }
  }
  const { recent } = new JournalContents(Journal.read(journal.fd)).session('id');
  journal.close();
  return { ...seen, recent, log: session.log, finished: power.writesLeft >= 0 };
}

test('the next daemon has every byte that a client was sent, at the same offset, and each line once', () => {
  const property = fc.property(fc.array(fc.constantFrom(0, 1, 1, 20, 70, 300), { maxLength: 8 }), (steps) => {
    for (let writes = 0, done = false; !done; writes++) {
      const { sent, saved, recent, log, finished } = crashAfter(writes, steps);
      const end = recent.start + recent.bytes.length;
      expect(end).toBeGreaterThanOrEqual(sent);
      expect(Buffer.compare(recent.bytes, log.between(recent.start, end))).toBe(0);
      const model = replayedModel({ size: SIZE, history: 10_000 }, saved, recent);
      const lines = textOf(model);
      expect(model.offset).toBe(end);
      expect(lines.at(-1)).toBe(end > 0 ? line(end / 72 - 1) : undefined);
      expect(new Set(lines).size).toBe(lines.length);
      expect(lines.length).toBeGreaterThanOrEqual(Math.min(end / 72, 1000));
      done = finished;
    }
  });
  fc.assert(property, seeded(15));
});

test.for([
  ['fits the journal', -1, false],
  ['does not fit is marked as missing', 1, true],
])('unsaved output that %s', ([, extra, marked]) => {
  const { saved, recent } = crashAfter(Infinity, [1, 0, Math.floor(RING_BYTES.most / 72) + extra]);
  const lines = textOf(replayedModel({ size: SIZE, history: 10_000 }, saved, recent));
  expect(lines.some((text) => text.includes('output is missing'))).toBe(marked);
});
