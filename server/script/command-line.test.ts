import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../protocol/testing/seeded';
import { pipelineLine } from './command-line';

test.for(['sh', 'bash', 'zsh', 'fish'])(
  'the line for a restored %s has no control character, and keeps each word',
  (shell) => {
    const unit = fc.constantFrom(...`'"\\!\`$();|&<>{}*#~=%- aé\n\r\t\x03\x1b\u009b`);
    const words = fc.sample(fc.string({ unit, maxLength: 12 }), seeded(200));
    const line = pipelineLine([['printf', '%s\\0', ...words], ['cat']], shell);
    expect(line).not.toMatch(/\p{Cc}/u);
    const { stdout } = spawnSync(shell, ['-c', line], {
      encoding: 'utf8',
      env: { PATH: process.env.PATH, LANG: 'C.UTF-8' },
    });
    expect(stdout.split('\0').slice(0, -1)).toEqual(words);
  },
);
