// Symbolic links that give a program of this installation a path that lasts through upgrades.
import { existsSync, mkdirSync, readlinkSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ignoringErrors } from '../../protocol/failure';

/** Points each link in the folder at its target, atomically. Makes the folder, but not its parent. Never throws. */
export function renewLinks(folder: string, targets: Record<string, string>): void {
  for (const [name, target] of Object.entries(targets)) {
    const link = join(folder, name);
    if (ignoringErrors(() => readlinkSync(link)) === target) continue;
    ignoringErrors(() => {
      const fresh = `${folder}/.${name}.${process.pid}`;
      if (!existsSync(folder)) mkdirSync(folder, { mode: 0o700 });
      rmSync(fresh, { force: true });
      symlinkSync(target, fresh);
      renameSync(fresh, link);
    });
  }
}
