// How long the key of a direct link lives, and its listener with it.
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { parseKey } from '../../protocol/key';
import { CUT_KEY_MS, DirectAccess, SILENT_KEY_MS, UNUSED_KEY_MS } from './direct';
import { fullGrant } from './grant';

vi.mock('../../machine/settings', () => ({ loadSettings: async () => ({ direct: true }) }));
vi.mock('./listener', async (original) => ({
  ...(await original()),
  Listener: class {
    constructor(address, _, grantFor) {
      Object.assign(this, { address, grantFor, open() {}, close() {} });
    }
  },
}));

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

async function offered() {
  const access = new DirectAccess({ changed() {} });
  const { key } = await access.offer(
    'laptop',
    'wss',
    fullGrant({ env: { SSH_CONNECTION: '127.0.0.9 1 127.0.0.1 22' } }),
  );
  const [listener] = access.listeners;
  const listensAfter = async (ms) => {
    await vi.advanceTimersByTimeAsync(ms);
    return access.listeners.size > 0;
  };
  return { access, listensAfter, admits: () => listener.grantFor(parseKey(key).secret) !== undefined };
}

test('a key that is never used is soon forgotten', async () => {
  const { listensAfter, admits } = await offered();
  expect([await listensAfter(UNUSED_KEY_MS - 1), await listensAfter(1), admits()]).toEqual([true, false, false]);
});

test('a key in use lasts, and ends with a link that was closed', async () => {
  const { access, listensAfter, admits } = await offered();
  expect([admits(), await listensAfter(2 * SILENT_KEY_MS), admits()]).toEqual([true, true, true]);
  access.linkEnded('laptop', { code: 'closed' });
  expect([admits(), await listensAfter(0)]).toEqual([false, false]);
});

test('the key of a silent link waits for a redial, but not for ever', async () => {
  const { access, listensAfter, admits } = await offered();
  admits();
  access.linkEnded('laptop', { code: 'silent' });
  expect([await listensAfter(SILENT_KEY_MS - 1), admits()]).toEqual([true, true]);
  access.linkEnded('laptop', { code: 'silent' });
  expect([await listensAfter(SILENT_KEY_MS), admits()]).toEqual([false, false]);
});

test('a key also expires while the machine sleeps and its timers stand still', async () => {
  const { admits } = await offered();
  vi.setSystemTime(Date.now() + UNUSED_KEY_MS + 1);
  expect(admits()).toBe(false);
});

test('the key of a client that hung up without a bye, as a killed one does, lasts a few minutes', async () => {
  const { access, listensAfter, admits } = await offered();
  admits();
  access.linkEnded('laptop', { code: 'lost' });
  expect([await listensAfter(CUT_KEY_MS - 1), await listensAfter(1), admits()]).toEqual([true, false, false]);
});
