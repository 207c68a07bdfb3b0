// The program that a far session's BROWSER names. Many programs take BROWSER as one path, so it cannot be `mux open`.
//
// It is a link in the daemon's private folder, whose path lasts through upgrades while an installation's does not.
// Being a link, it also runs where that folder is mounted noexec.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { programFolder, programPath } from '../installation';
import { renewLinks } from './renew';

const folderIn = (privateFolder: string) => join(privateFolder, 'browser');

export function browserPath(privateFolder: string): string {
  return join(folderIn(privateFolder), 'mux-open');
}

/** Points the links at this installation. Returns whether the program is there to be run. */
export function linkBrowser(privateFolder: string): boolean {
  renewLinks(folderIn(privateFolder), {
    node: process.execPath,
    'mux.js': programPath('mux'),
    'mux-open': join(programFolder(), 'mux-open.sh'),
  });
  return existsSync(browserPath(privateFolder));
}
