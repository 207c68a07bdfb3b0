// The stand-in for tmux: a folder for the front of PATH, whose one program is `mux-tmux` under the name `tmux`.
//
// It is made of links in a private folder, as BROWSER is; see browser.ts.
import { join } from 'node:path';
import { programFolder, programPath } from '../installation';
import { renewLinks } from './renew';

const FOLDER = 'mux-stand-in';

/** Points the links at this installation. Returns the folder for PATH. */
export function linkStandIn(privateFolder: string): string {
  const bin = join(privateFolder, FOLDER, 'bin');
  renewLinks(join(privateFolder, FOLDER), { node: process.execPath, 'mux-tmux.js': programPath('mux-tmux') });
  renewLinks(bin, { tmux: join(programFolder(), 'tmux.sh') });
  return bin;
}

const isStandIn = (folder: string) => folder.endsWith(`/${FOLDER}/bin`);

export function hasStandIn(path = ''): boolean {
  return path.split(':').some(isStandIn);
}

/** A PATH with this stand-in first, if one is given, and without any that it has inherited. */
export function pathWithStandIn(path = '/usr/bin:/bin', standIn?: string): string {
  const others = path.split(':').filter((folder) => !isStandIn(folder));
  return [...(standIn ? [standIn] : []), ...others].join(':');
}
