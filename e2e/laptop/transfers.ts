// What the tests of uploads and downloads share.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ARM_MS } from '../../client/core/laptop/consent';
import { pause } from '../../protocol/wait';
import type { Machine, Term } from '../rig';

export const OVER_SSH = ['--transport', 'ssh', 'box'];

export const downloadsOf = (machine: Machine) => join(machine.home, 'Downloads');
export const uploadsOf = (machine: Machine) => join(machine.home, '.cache/mux/uploads');
export const namesIn = (folder: string) => (existsSync(folder) ? readdirSync(folder) : []);

/** Nothing shows when a request can be accepted, and the time counts from before it is drawn. */
export async function acceptDownload(term: Term): Promise<void> {
  await term.expect('saves to');
  await pause(ARM_MS);
  term.chord('\r');
}

export async function upload(term: Term, line: string): Promise<void> {
  term.chord('U');
  await term.expect('upload to');
  term.type(line);
}
