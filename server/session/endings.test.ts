import { expect, test, vi } from 'vitest';
import { Lifecycle } from '../lifecycle';
import { makeSession } from '../testing/daemon';
import { Endings } from './endings';
import { Sessions } from './sessions';

vi.mock('./pty');

/** A daemon's endings, with one session, and a disk that only notes what it is told. */
function start() {
  const lifecycle = new Lifecycle(() => ({ permanent: true }));
  const [sessions, told] = [new Sessions(), []];
  const saves = { endedRecord: () => ({}), keep: async () => told.push('keep'), erase: () => told.push('erase') };
  const endings = new Endings(sessions, saves, lifecycle, { note() {} });
  const session = makeSession({ facts: { id: 'id' } }, lifecycle);
  sessions.add(session, { isNew: true });
  return { lifecycle, endings, session, told };
}

test.for([
  ['nobody watches', [], 'keep'],
  ['its watcher has not seen the end', [false], 'keep'],
  ['one of two watchers has', [false, true], 'erase'],
])('a success where %s', async ([, answers, outcome]) => {
  const { endings, session, told } = start();
  for (const answer of answers) endings.watch(session, async () => answer, new AbortController().signal);
  endings.exited('id', 0);
  await endings.decided();
  expect([told, endings.statusOf('id')]).toEqual([[outcome], 0]);
});

test('a watcher that has left is not asked', async () => {
  const { endings, session, told } = start();
  const leaving = new AbortController();
  endings.watch(session, async () => true, leaving.signal);
  leaving.abort();
  endings.exited('id', 0);
  expect(told).toEqual(['keep']);
});

test('an exit during an upgrade is dealt with once: afterwards here, or by the next daemon', () => {
  const [failed, succeeded] = [start(), start()];
  const relayed = [];
  for (const { lifecycle, endings } of [failed, succeeded]) {
    lifecycle.enter('upgradeStarting');
    endings.exited('id', 3);
  }
  failed.lifecycle.enter('serving');
  succeeded.endings.retire((...exit) => relayed.push(exit));
  expect([failed.told, succeeded.told, relayed]).toEqual([['keep'], [], [['id', 3]]]);
});
