// The library as a project that depends on the package sees it, and the manual's examples.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { CHECKOUT, need } from '../rig';
import { test } from '../rig/fixture';
import { example } from './docs';

/** Unpacks what npm would publish into the world's folder, beside its one dependency. */
async function install(world) {
  const folder = world.path('node_modules/mux');
  mkdirSync(folder, { recursive: true });
  const pack = [need('npm'), 'pack', '--ignore-scripts', '--offline', '--silent', '--pack-destination', world.dir];
  const tarball = (await world.ok(pack, { cwd: CHECKOUT })).trim();
  await world.ok(['tar', '-xzf', tarball, '-C', folder, '--strip-components=1']);
  symlinkSync(join(CHECKOUT, 'node_modules/node-pty'), world.path('node_modules/node-pty'));
}

test("the manual's shell example replies as it says", async ({ world }) => {
  const replies = (await world.ok(['sh', '-ec', example('scripting', 'sh')])).split('\n');
  expect(`${replies[1]}\n${replies[3]}\n`).toBe(example('scripting', 'json'));
});

test("the manual's program runs, and exits without closing anything", async ({ world }) => {
  await install(world);
  expect(await world.ok(['node', world.write(world.path('main.mjs'), example('scripting', 'js'))])).toBe('0 42\n');
});

test('it can be required; runs never interleave; aborts and loops end what they began', async ({ world }) => {
  await install(world);
  const program = `(async () => {
    const mux = await require('mux').connect();
    const seen = { none: await mux.ls().catch((error) => error.code) };
    const { id } = await mux.create({ command: ['bash'] });
    const first = mux.run(id, 'until [ -e go ]; do sleep 0.02; done; echo 1');
    const second = await mux.run(id, 'echo 2').catch((error) => error.code);
    require('node:fs').writeFileSync('go', '');
    seen.together = [(await first).output, second];
    seen.inTurn = '';
    for (let n = 0; n < 100; n++) seen.inTurn += (await mux.run(id, 'printf ' + (n % 10))).output;
    for await (const event of mux.tail(id)) if (event.type === 'attached') break;
    seen.aborted = await mux.wait(id, { for: /never/, signal: AbortSignal.timeout(100) }).catch((error) => error.name);
    await mux.kill(id);
    seen.again = (await mux.create({ name: 'next' })).name;
    const waiting = mux.wait('next', { exit: true }).catch((error) => error.code);
    await mux.close();
    console.log(JSON.stringify({ ...seen, closed: await waiting }));
  })()`;
  expect(await world.json(['node', world.write(world.path('main.cjs'), program)])).toEqual({
    none: 'no_daemon',
    together: ['1\n', 'busy'],
    inTurn: '0123456789'.repeat(10),
    aborted: 'TimeoutError',
    again: 'next',
    closed: 'unreachable',
  });
});

test('its declarations stand alone, and catch a mistake', async ({ world }) => {
  await install(world);
  const source = `import { connect, type Row } from 'mux';
    const mux = await connect({ sock: 'work' });
    const row: Row = await mux.create();
    const code: number | null = (await mux.wait(row.id, { exit: true })).exitCode;
    const wrong: number = (await mux.run(row.id, 'true')).exitCode;`;
  const tsc = join(CHECKOUT, 'node_modules/typescript/bin/tsc');
  const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022'];
  const { stdout } = await world.run(['node', tsc, ...flags, world.write(world.path('main.mts'), source)], {
    timeoutMs: 50_000,
  });
  expect(stdout.match(/^\S+: error/gm)).toEqual(['main.mts(5,11): error']);
});
