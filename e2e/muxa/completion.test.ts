// Completion, by pressing Tab in the real shells.
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { bin } from '../../package.json';
import { need } from '../rig';
import { test } from '../rig/fixture';
import { muxa, SHELLS, spareFish } from './muxa';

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

/** Apple's bash, as far as a later one can be made like it. */
const OLD_BASH = 'bash without compopt';

test.for([...SHELLS, OLD_BASH])('%s completes commands, flags, files, hosts and sessions', async (kind, { world }) => {
  const [shell] = kind.split(' ');
  spareFish(world);
  world.write(world.path('fleet.yaml'), '');
  world.write('.ssh/config', 'Host gateway *.example\n');
  await muxa(world, 'new', '-s', 'builder');
  await muxa(world, 'new', '--sock', 'other', '-s', 'bugs');
  const load = (name) =>
    ({
      bash: `eval "$(${name} --completion bash)"`,
      zsh: `source <(${name} --completion zsh)`,
      fish: `${name} --completion fish | source`,
    })[shell];
  const term = world.term([need(shell), { bash: '--norc', zsh: '-f', fish: '-N' }[shell]]);
  if (kind === OLD_BASH) term.type('enable -n compopt');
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
