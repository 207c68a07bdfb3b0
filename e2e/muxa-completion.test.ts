// Completion, by pressing Tab in the real shells.
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { bin } from '../package.json';
import { muxa, SHELLS, spareFish } from './muxa/muxa';
import { need } from './rig';
import { test } from './rig/fixture';

const COMPLETED = [
  ['muxa capt', 'muxa capture'],
  ['muxa capture --hi', 'muxa capture --history'],
  ['muxa run -s bu', 'muxa run -s builder'],
  ['muxa run --session=bu', 'muxa run --session=builder'],
  ['muxa --sock other kill -s bu', 'muxa --sock other kill -s bugs'],
  ['muxa up fle', 'muxa up fleet.yaml'],
  ['mux -As bu', 'mux -As builder'],
  ['mux gate', 'mux gateway'],
  ['mux --transport q', 'mux --transport quic'],
  ['muxd stat', 'muxd status'],
  ['muxweb --po', 'muxweb --port'],
];

test.for(SHELLS)('%s completes commands, flags, files, hosts and sessions', async (shell, { world }) => {
  spareFish(world);
  world.write(world.path('fleet.yaml'), '');
  world.write('.ssh/config', 'Host gateway *.example\n');
  await muxa(world, 'new', '-s', 'builder');
  await muxa(world, 'new', '--sock', 'other', '-s', 'bugs');
  const load = (name) =>
    shell === 'fish' ? `${name} --completion fish | source` : `source <(${name} --completion ${shell})`;
  const term = world.term([need(shell), { bash: '--norc', zsh: '-f', fish: '-N' }[shell]]);
  term.type(`${Object.keys(bin).map(load).join('; ')}; printf '<%s>' loaded`);
  await term.expect('<loaded>');
  for (const [typed, whole] of COMPLETED) {
    // Ctrl-A goes back to the start, to print the line rather than run it.
    term.send(`${typed}\t\x01printf '%s|' BEGIN \x05 END\r`);
    const [, words] = await term.expect(/BEGIN\|(.*)\|END\|/);
    expect(words.replaceAll('|', ' ')).toBe(whole);
  }
});

test('completion starts no daemon', async ({ world }) => {
  expect(await world.ok(['muxa', '--complete', 'run', '-s', ''])).toBe('words\n');
  expect(existsSync(world.socket)).toBe(false);
  expect((await world.run(['muxa', '--completion', 'csh'])).status).toBe(2);
});
