// Writes files so that they outlast a power cut.

import { open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { generationsOf } from '../../../machine/saved/records';
import { codeOf } from '../../../protocol/failure';

export async function writeAndSync(path: string, flags: string | number, content?: Uint8Array | string): Promise<void> {
  const file = await open(path, flags, 0o600);
  try {
    if (content !== undefined) await file.writeFile(content);
    await file.sync();
  } finally {
    await file.close();
  }
}

/** After a power cut, the file or its previous generation is whole. Without `keepOld`, that generation is removed. */
export async function replaceFile(path: string, content: Uint8Array | string, { keepOld = true } = {}): Promise<void> {
  const temporary = `${path}.new`;
  const [, older] = generationsOf(path);
  try {
    await writeAndSync(temporary, 'w', content);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
  if (keepOld) await rename(path, older).catch((error) => codeOf(error) === 'ENOENT' || Promise.reject(error));
  await rename(temporary, path);
  if (!keepOld) await rm(older, { force: true });
  await writeAndSync(dirname(path), 'r');
}
