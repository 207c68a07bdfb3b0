import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { buildSync } from 'esbuild';
import { expect } from 'vitest';
import { test } from '../e2e/rig/fixture';
import { tryLock, withLock } from './lock';

/** Starts a process that runs `script` with the lock module as `lock`, and resolves once it has loaded. */
async function other(world, script) {
  const { outputFiles } = buildSync({ entryPoints: ['machine/lock.ts'], bundle: true, platform: 'node', write: false });
  const bundle = world.write(world.site.freshPath('lock'), outputFiles[0].text);
  const program = `const lock = require('${bundle}'), fs = require('fs'); console.log('loaded');
    process.stdin.once('data', async () => { ${script}; console.log('done'); })`;
  const child = world.start(['node', '-e', program]);
  await once(child.stdout, 'data');
  const go = () => {
    child.stdin.write('go');
    return once(child.stdout, 'data');
  };
  return { child, go };
}

test('racing processes never hold the lock together, also over the claim of a dead one', async ({ world }) => {
  const counter = world.write('counter', '0');
  const dead = await other(world, `lock.tryLock('${counter}')`);
  await dead.go();
  dead.child.kill('SIGKILL');
  const script = `for (let done = 0; done < 100; ) {
    const held = lock.tryLock('${counter}');
    if (held) {
      fs.writeFileSync('${counter}', String(Number(fs.readFileSync('${counter}', 'utf8')) + 1));
      held.release();
      done++;
    }
  }`;
  const rivals = await Promise.all([1, 2, 3, 4].map(() => other(world, script)));
  await Promise.all(rivals.map(({ go }) => go()));
  expect(readFileSync(counter, 'utf8')).toBe('400');
  expect(readdirSync(world.home).sort()).toEqual(['.profile', 'counter']);
});

test('a live holder keeps others out, unless they share with it, and its death frees the lock', async ({ world }) => {
  const subject = world.path('subject');
  const { child, go } = await other(world, `lock.tryLock('${subject}')`);
  await go();
  expect(tryLock(subject)).toBeUndefined();
  tryLock(subject, child.pid).release();
  const waiting = withLock(subject, () => 'mine');
  child.kill('SIGKILL');
  expect(await waiting).toBe('mine');
});

test('a claim whose pid now belongs to another process is dead', ({ world }) => {
  world.write('subject.lock.1', `${process.pid} another-start\n`);
  expect(tryLock(`${world.home}/subject`)).toBeDefined();
});

test('an action that throws gives the lock back', async ({ world }) => {
  await expect(withLock(world.path('subject'), () => JSON.parse('{'))).rejects.toThrow(SyntaxError);
  expect(tryLock(world.path('subject'))).toBeDefined();
});
