import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { parseListeners, psOf, unescapeLsof } from './ps';

test("reads lsof's list of listeners", () => {
  const listeners = parseListeners('p41\nf3\nn*:3000\nf4\nn[::1]:5173\np7\nf9\nn127.0.0.1:80\n');
  expect(listeners.map(({ pid, port }) => `${pid} ${port}`)).toEqual(['41 3000', '41 5173', '7 80']);
});

test('ps gives arguments that are not ASCII as they are', async ({ onTestFinished }) => {
  const child = spawn('/bin/sh', ['-c', 'read _', 'café 日本']);
  onTestFinished(() => void child.kill());
  await once(child, 'spawn');
  expect(psOf(child.pid).args).toBe('/bin/sh -c read _ café 日本');
});

test("lsof's escapes are undone", () => {
  expect(unescapeLsof(String.raw`/caf\xc3\xa9/日本\t\xf0\x9f\xab\xa0/a\\x41`)).toBe('/café/日本\t🫠/a\\x41');
});
