// Every socket at which this user may have a daemon.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../protocol/failure';
import { checkPrivateFolder, runtimeFolder } from './folders';
import { isRunning } from './processes';
import { allRecords } from './registry';

function inRuntimeFolder(): string[] {
  const folder = runtimeFolder();
  checkPrivateFolder(folder);
  try {
    return readdirSync(folder).flatMap((name) => (name.endsWith('.sock') ? join(folder, name) : []));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return [];
    throw error;
  }
}

/** The records name daemons on paths of their own. The folder shows those that keep their records elsewhere. */
export function knownSockets(): string[] {
  const recorded = allRecords().flatMap((record) => (isRunning(record) ? record.socket : []));
  return [...new Set([...recorded, ...inRuntimeFolder()])].sort();
}
