// The last step of `mux install` on the host: each daemon that runs there hands its sessions to the new version.
import { spawnSync } from 'node:child_process';
import { allRecords, isLive } from '../../../machine/registry';
import type { Upgrade } from './messages';

/** Well above the time that the largest daemon takes to hand over. */
const UPGRADE_MS = 5 * 60_000;

export function upgradeDaemons(muxd: string): Upgrade[] {
  const options = { encoding: 'utf8', timeout: UPGRADE_MS } as const;
  return allRecords()
    .filter(isLive)
    .map(({ socket }) => {
      const { status, stdout, stderr } = spawnSync(muxd, ['upgrade', '--sock', socket], options);
      return { socket, done: status === 0, said: `${stdout}${stderr}`.replace(/^muxd: /, '').trim() };
    });
}
