// The files in which a machine's default daemon has saved its sessions.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { toText } from '../../protocol/bytes';
import { readOutput } from '../../server/saving/output-file';
import { openModel } from '../../server/saving/restore';
import type { Machine } from './machine';
import { until } from './wait';

export function savedFiles({ home }: Machine): string[] {
  const folder = join(home, '.local/state/mux/daemons');
  const folders = readdirSync(folder).filter((name) => name.endsWith('.sessions'));
  return folders.flatMap((each) => readdirSync(join(folder, each)).map((name) => join(folder, each, name)));
}

/** Resolves with the path of the output file that has this text, once one has. */
export function savedWith(machine: Machine, text: string): Promise<string> {
  const has = async (path: string) => {
    const saved = await readOutput(path);
    const model = saved && (await openModel({ size: saved.checkpoint.size, history: 100_000 }, saved));
    return model?.snapshot().some((chunk) => toText(chunk.bytes()).includes(text));
  };
  return until(async () => {
    for (const path of savedFiles(machine).filter((each) => each.endsWith('.output'))) if (await has(path)) return path;
    return undefined;
  }, `"${text}" to be saved`);
}
