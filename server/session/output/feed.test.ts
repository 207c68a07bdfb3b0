import { createHash } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { toText } from '../../../protocol/bytes';
import { decodeOutput } from '../../../protocol/output';
import { Scrollback } from '../../../terminal/scrollback';
import { makeSession, SIZE } from '../../testing/daemon';
import { Feed } from './feed';
import { SnapshotSlots } from './snapshot-transfer';

vi.mock('../pty');

/** The frames that a view is sent, until its feed has no more. Output is given as its text. `before` is an earlier view. */
function framesFor(
  session,
  view,
  { before, remote, largeFrames, windowSize = 1e6, describe = (_, bytes) => toText(bytes) } = {},
) {
  const frames = [];
  const link = {
    now: () => 0,
    wake() {},
    window: { size: windowSize, bytesPerMs: 1e6 },
    send: (name) => frames.push(name),
    sendRaw: (name, _id, head, bytes) => name === 'output' && frames.push(describe(decodeOutput(head), bytes)),
    sendLarge: (_id, head, bytes) => frames.push(describe(decodeOutput(head), bytes)),
  };
  const wanted = { kind: 'stream', ...SIZE, serial: 1, ...view };
  const peer = { link, remote, largeFrames, snapshotSlots: new SnapshotSlots() };
  const first = before ? { ...wanted, serial: 0, ...before } : wanted;
  const feed = new Feed(1, peer, session, new Scrollback(), first, () => frames.push('finished'));
  feed.refresh(first);
  feed.refresh(wanted);
  session.model.catchUp();
  while (feed.pull(4096));
  feed.close();
  return frames;
}

function printed(init = {}) {
  const session = makeSession({ facts: { id: 'id' }, ...init });
  for (const line of ['one', 'two']) session.printLine(line);
  return session;
}

test.for([
  ['a new terminal gets a snapshot', {}, ['snapshot']],
  ['an intact terminal gets only what follows its offset', { since: 5, intact: true }, ['two\r\n']],
  ['one that has it all gets nothing', { since: 10, intact: true }, []],
  ['one that was drawn over gets a snapshot', { since: 5 }, ['snapshot']],
  ['one that claims more than there is gets a snapshot', { since: 11, intact: true }, ['snapshot']],
  ['one of another size is painted', { cols: 40, since: 5, intact: true }, ['screen']],
  ['one that is out of sight gets nothing', { kind: 'none' }, []],
])('%s', ([, view, frames]) => {
  expect(framesFor(printed(), view)).toEqual(frames);
});

test('output is marked as text only if no mode is set in it or after it', () => {
  const session = printed();
  session.printLine('\x1b[?25l');
  const describe = ({ textOnly }) => textOnly;
  const marks = [5, session.log.end - 2].map((since) => framesFor(session, { since, intact: true }, { describe }));
  expect(marks).toEqual([[false], [true]]);
});

test('a terminal whose offset has left the log gets a snapshot', () => {
  const session = printed();
  session.log.trim(5);
  expect([0, 5].map((since) => framesFor(session, { since, intact: true }))).toEqual([['snapshot'], ['two\r\n']]);
});

test('a far view that a notice had painted gets its screen ahead of a long history', () => {
  const session = printed();
  for (let line = 0; line < 900; line++) session.printLine(createHash('sha256').update(`${line}`).digest('hex'));
  const framesAfter = (kind) => framesFor(session, {}, { before: { kind }, remote: true });
  expect([framesAfter('screen'), framesAfter('none')]).toEqual([['screen', 'snapshot'], ['snapshot']]);
});

test('the end comes after the last output', () => {
  const session = printed();
  session.end({ status: 0 });
  expect(framesFor(session, { since: 5, intact: true })).toEqual(['two\r\n', 'finished']);
});

test('output goes in large frames only to a client that asked for them, on a fast link', () => {
  const session = printed();
  session.printLine('x'.repeat(6000));
  const frameCount = (peer) => framesFor(session, { since: 10, intact: true }, peer).length;
  const peers = [{ largeFrames: true }, { largeFrames: false }, { largeFrames: true, windowSize: 100_000 }];
  expect(peers.map(frameCount)).toEqual([1, 2, 2]);
});
