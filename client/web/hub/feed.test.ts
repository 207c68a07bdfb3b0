import fc from 'fast-check';
import { expect, test } from 'vitest';
import { concat, toBytes, toText } from '../../../protocol/bytes';
import { unseen } from '../../../protocol/input';
import { INPUT_WINDOW } from '../../../protocol/limits';
import { seeded } from '../../../protocol/testing/seeded';
import { NO_INPUT_MODES } from '../../../terminal/modes';
import { BEHIND_BYTES, Feed } from './feed';

const output = (size) => ({ kind: 'output', bytes: new Uint8Array(size).fill(0x61) });

function screen(...lines) {
  const cursor = { x: 0, y: 0, visible: true, shape: 0 };
  return { kind: 'screen', screen: { lines, cursor, modes: NO_INPUT_MODES } };
}

function takeAll(feed) {
  const pieces = [];
  for (let piece = feed.take(); piece; piece = feed.take()) pieces.push(piece);
  return pieces;
}

const textOf = (pieces) => toText(concat(pieces.map(({ bytes }) => bytes)));

/** A feed whose page has drawn nothing of a full window. */
function stalled() {
  const feed = new Feed();
  feed.push(output(INPUT_WINDOW));
  takeAll(feed);
  return feed;
}

test('each byte arrives once and in order, wherever links are lost', () => {
  const step = fc.record({ size: fc.nat(60_000), arriving: fc.nat(20), confirmed: fc.boolean(), lost: fc.boolean() });
  const property = fc.property(fc.array(step, { maxLength: 12 }), (steps) => {
    const feed = new Feed();
    let [printed, shown, inFlight] = ['', '', []];
    const arrive = (count) => {
      inFlight.push(...takeAll(feed));
      for (const piece of inFlight.splice(0, count)) shown += toText(unseen(piece, shown.length));
    };
    for (const [index, { size, arriving, confirmed, lost }] of steps.entries()) {
      const text = `${index};`.repeat(size / 2);
      feed.push({ kind: 'output', bytes: toBytes(text) });
      printed += text;
      arrive(arriving);
      if (confirmed) feed.confirm(shown.length);
      if (lost) inFlight = [];
      if (lost) feed.resume(shown.length);
    }
    for (let round = 0; round < 20; round++) {
      arrive(Number.POSITIVE_INFINITY);
      feed.confirm(shown.length);
    }
    return shown === printed;
  });
  fc.assert(property, seeded(60));
});

test('a page that draws nothing gets one window, and then counts as behind', () => {
  const feed = stalled();
  feed.push(output(BEHIND_BYTES));
  expect([feed.take(), feed.behind]).toEqual([undefined, false]);
  feed.push(output(1));
  expect(feed.behind).toBe(true);
});

test('a skip drops what is held once a screen has come, and the next snapshot replaces the scrollback', () => {
  const feed = stalled();
  feed.push({ kind: 'snapshot', bytes: toBytes('old'.repeat(BEHIND_BYTES)) });
  feed.skip();
  expect(feed.behind).toBe(true);
  feed.push(screen('present'));
  feed.push({ kind: 'snapshot', bytes: toBytes('whole') });
  feed.push({ kind: 'snapshot', bytes: toBytes('more') });
  feed.confirm(INPUT_WINDOW);
  expect(textOf(takeAll(feed)).match(/old|present|3J|whole|more/g)).toEqual(['present', '3J', 'whole', 'more']);
});

test('of the screens that wait only the last is painted, and of the next only what changed', () => {
  const feed = stalled();
  feed.push(screen('stale', 'same'));
  feed.push(screen('first', 'same'));
  feed.confirm(INPUT_WINDOW);
  expect(textOf(takeAll(feed)).match(/stale|first|same/g)).toEqual(['first', 'same']);
  feed.push(screen('second', 'same'));
  expect(textOf(takeAll(feed)).match(/second|same/g)).toEqual(['second']);
});

test('a snapshot finds the modes of the output before it undone', () => {
  const feed = new Feed();
  feed.push({ kind: 'output', bytes: toBytes('\x1b[?1000h') });
  feed.push({ kind: 'snapshot', bytes: toBytes('new') });
  expect(textOf(takeAll(feed))).toMatch(/^\x1b\[\?1000h\x1b\[\?1000l\x1b\[H\x1b\[J.*new/);
});
