// Keeps a copy of the key that each far daemon encrypts saved output with, and hands it back after that host has rebooted.
// The host's disk then has only ciphertext, and this machine's only a key.
//
// A key goes back only to the target that it came from. Another host could have learnt its id from a stolen backup.

import { join } from 'node:path';
import * as v from 'valibot';
import { readText, writePrivate } from '../../../machine/files';
import { stateFolder } from '../../../machine/folders';
import { withLock } from '../../../machine/lock';
import { recordFile } from '../../../machine/registry';
import { ignoringErrors } from '../../../protocol/failure';
import { OutputKey } from '../../../protocol/fields';
import type { Hello } from '../../../protocol/messages';
import { formatTarget, type Target } from '../../../protocol/target';
import type { Connection } from './handshake';

/** For each target. A daemon makes one at each boot, so this is more than a month of reboots for several daemons. */
const KEYS_PER_TARGET_MAX = 256;

const KeyCopies = v.object({ format: v.literal(1), keys: v.array(v.object({ id: v.string(), key: OutputKey })) });

function copiesFile(target: Target): string {
  return join(stateFolder(), 'output-keys', `${encodeURIComponent(formatTarget(target))}.json`);
}

/** Oldest first. Throws where the file cannot be read, so that it is not written over. */
export function keyCopies(target: Target): v.InferOutput<typeof KeyCopies>['keys'] {
  const text = readText(copiesFile(target));
  return text === undefined ? [] : v.parse(KeyCopies, JSON.parse(text)).keys;
}

/** As with `mux localhost`, or a home on NFS. A copy would then lie beside what it encrypts. */
function sharesHome({ socket = '', host = '', pid }: Hello): boolean {
  return ignoringErrors(() => JSON.parse(readText(recordFile(socket, host)) ?? '').pid) === pid;
}

async function keepCopy(target: Target, copy: { id: string; key: string }): Promise<void> {
  const path = copiesFile(target);
  await withLock(path, () => {
    const keys = [...keyCopies(target).filter(({ key }) => key !== copy.key), copy].slice(-KEYS_PER_TARGET_MAX);
    writePrivate(path, `${JSON.stringify({ format: 1, keys })}\n`);
  });
}

/** Call it on each new link before anything else is sent, so that a restore finds its key. */
export async function exchangeOutputKeys({ link, daemon }: Connection, target: Target): Promise<void> {
  const { current, missing = [] } = daemon.outputKeys ?? {};
  if (!current) return;
  let copies: ReturnType<typeof keyCopies> = [];
  try {
    copies = keyCopies(target);
  } finally {
    // An attach that went ahead of the hello waits for this answer, even an empty one.
    const keys = copies.flatMap(({ id, key }) => (missing.includes(id) ? key : []));
    if (missing.length > 0) link.send('output_keys', 0, { keys });
  }
  if (!copies.some(({ key }) => key === current.key) && !sharesHome(daemon)) await keepCopy(target, current);
}
