// The files in which a machine's default daemon has saved its sessions.
import { join } from 'node:path';
import { listFolder, readText } from '../../machine/files';
import { OutputKeys } from '../../machine/saved/keys';
import { toText } from '../../protocol/bytes';
import { readOutput } from '../../server/session/saving/output-file';
import { openModel } from '../../server/session/saving/replay';
import type { Machine } from './machine';
import { keyFilesUnder } from './output-keys';
import { until } from './wait';

/** The records and the output files, of every generation. */
export function savedFiles({ home }: Machine): string[] {
  const folder = join(home, '.local/state/mux/daemons');
  const folders = listFolder(folder).filter((name) => name.endsWith('.sessions'));
  const paths = folders.flatMap((each) => listFolder(join(folder, each)).map((name) => join(folder, each, name)));
  return paths.filter((path) => /\.(json|output)[.\w]*$/.test(path));
}

/** The text in one output file, for someone who has the machine's keys, or with `withKeys` false only its disk. */
export async function textIn({ home, runtime }: Machine, path: string, { withKeys = true } = {}): Promise<string> {
  const keyFiles = [
    ...keyFilesUnder(home),
    ...listFolder(runtime).flatMap((name) => (name.endsWith('.key') ? join(runtime, name) : [])),
  ];
  const keys = withKeys ? keyFiles.flatMap((file) => JSON.parse(readText(file) ?? '{}').keys ?? []) : [];
  const { saved } = await readOutput(path, new OutputKeys('', keys));
  const model = saved && (await openModel({ size: saved.checkpoint.size, history: 100_000 }, saved));
  return (
    model
      ?.snapshot()
      .chunks.map((chunk) => toText(chunk.bytes()))
      .join('') ?? ''
  );
}

/** Resolves with the path of the output file that has this text, once one has. */
export function savedWith(machine: Machine, text: string): Promise<string> {
  return until(async () => {
    for (const path of savedFiles(machine).filter((each) => each.endsWith('.output'))) {
      if ((await textIn(machine, path)).includes(text)) return path;
    }
    return undefined;
  }, `"${text}" to be saved`);
}
