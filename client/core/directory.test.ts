import { expect, test } from 'vitest';
import { Failure } from '../../protocol/failure';
import { CHANGES_MAX, Directory } from './directory';

const bell = (at) => ({ kind: 'bell', text: 'rang the bell', at });
const row = (id, more = {}) => ({ id, name: id, fate: 'live', attention: [], ...more });

/** A directory on a link whose daemon is the test. `told` has each report since it was last read. */
function linked(scope = 'brief') {
  const [calls, told] = [[], []];
  const directory = new Directory(scope, ({ found = [], raised = [], cleared = [] } = {}) =>
    told.push(
      ...found.map(({ id }) => `found ${id}`),
      ...cleared.map((id) => `cleared ${id}`),
      ...raised.map(({ row, attention }) => `raised ${row.id} at ${attention.at}`),
    ),
  );
  const call = (_, params, options) => new Promise((_, reject) => calls.push({ ...params, ...options, reject }));
  const dial = () => directory.connect({ caller: { call } });
  const send = (...rows) => {
    calls.at(-1).onEvent({ rows });
    return told.splice(0);
  };
  dial();
  return { directory, calls, dial, send, ids: () => [...directory.rows.keys()] };
}

test('attention is found at first, and then raised and cleared once each', () => {
  const { send } = linked();
  const over = row('over', { fate: 'ended', attention: [bell(1)] });
  expect(send(row('a', { attention: [bell(1)] }), row('b'), over)).toEqual(['found a']);
  expect(send(row('a', { name: 'renamed', attention: [bell(1)] }))).toEqual([]);
  expect(send(row('b', { attention: [bell(2)] }))).toEqual(['raised b at 2']);
  expect(send(row('a'), row('over', { fate: 'gone' }))).toEqual(['cleared a', 'cleared over']);
});

test('a session that is gone raises its last attention, and not again if it is then listed as ended', () => {
  const { send, ids } = linked();
  send();
  expect(send(row('job', { fate: 'gone', attention: [bell(1)] }))).toEqual(['raised job at 1']);
  expect(ids()).toEqual([]);
  expect(send(row('job', { fate: 'ended', attention: [bell(1)] }))).toEqual([]);
  expect(ids()).toEqual(['job']);
});

test('a redial replaces the copy, and reports only what happened meanwhile', () => {
  const { directory, dial, send, ids } = linked();
  send(row('same', { attention: [bell(1)] }), row('seen', { attention: [bell(1)] }));
  directory.disconnect();
  expect(ids()).toEqual(['same', 'seen']);
  dial();
  const told = send(row('same', { attention: [bell(1)] }), row('new', { attention: [bell(2)] }));
  expect(told).toEqual(['cleared seen', 'raised new at 2']);
  expect(ids()).toEqual(['same', 'new']);
});

test('a wider scope replaces the subscription, and has no list until the daemon answers', () => {
  const { directory, calls, send } = linked();
  send(row('a', { attention: [bell(1)] }));
  directory.setScope('all');
  expect(calls.map(({ scope, signal }) => [scope, signal.aborted])).toEqual([
    ['brief', true],
    ['all', false],
  ]);
  expect(directory.list).toBeUndefined();
  const [live, ended] = [{ id: 'a' }, { id: 'b' }];
  expect(send(row('a', { attention: [bell(1)], live }), row('b', { fate: 'ended', ended }))).toEqual([]);
  expect(directory.list).toEqual({ sessions: [live], ended: [ended] });
});

test('changes up to the limit are kept, and one more has the copy replaced', () => {
  const { calls, send, ids } = linked();
  send();
  send(row('big', { name: 'x'.repeat(CHANGES_MAX - JSON.stringify([row('big', { name: '' })]).length) }));
  expect(calls).toHaveLength(1);
  send(row('more'));
  expect(calls).toHaveLength(2);
  send(row('only'));
  expect(ids()).toEqual(['only']);
});

test('a refusal is its failure, and a lost link is not', async () => {
  const { directory, calls, dial } = linked();
  calls[0].reject(new Failure('lost', 'the link was cut'));
  directory.disconnect();
  await Promise.resolve();
  expect(directory.failure).toBeUndefined();
  dial();
  calls[1].reject(new Failure('too_large', 'too many rows'));
  await Promise.resolve();
  expect(directory.failure).toMatchObject({ code: 'too_large' });
});
