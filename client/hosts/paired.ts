// The access keys that `mux pair` has stored, by listener URL.
import { join } from 'node:path';
import * as v from 'valibot';
import { readUserFile, writePrivate } from '../../machine/files';
import { stateFolder } from '../../machine/folders';
import { withLock } from '../../machine/lock';
import { Failure, hasCode, ignoringErrors, messageOf } from '../../protocol/failure';
import { formatKey, type Key, parseKey } from '../../protocol/key';
import { type Address, formatAddress } from '../../protocol/target';

const FORMAT = 1;

/** A loose object, so that a rewrite keeps the fields that a later version has added. */
const Paired = v.looseObject({ format: v.literal(FORMAT), keys: v.record(v.string(), v.string()) });
type Paired = v.InferOutput<typeof Paired>;

function pairedFile(): string {
  return join(stateFolder(), 'paired.json');
}

function unusable(fault: string, fix: string): Failure {
  return new Failure('bad_key', `the paired keys in ${pairedFile()} ${fault}`, fix);
}

function load(): Paired {
  const text = readUserFile(pairedFile(), (summary, advice) => new Failure('bad_key', summary, advice))?.trim();
  // The parser's own message is dropped, because it would quote the keys.
  const stored: unknown = text ? ignoringErrors(() => JSON.parse(text)) : { format: FORMAT, keys: {} };
  if (v.is(Paired, stored)) return stored;
  if (v.is(v.object({ format: v.pipe(v.number(), v.minValue(FORMAT + 1)) }), stored)) {
    throw unusable('were stored by a later mux', 'upgrade this one, or set MUX_KEY');
  }
  throw unusable('are damaged', 'repair that file, or remove it and pair again');
}

/** `edit` returns whether it changed anything. */
async function update(edit: (keys: Paired['keys']) => boolean): Promise<boolean> {
  const path = pairedFile();
  try {
    return await withLock(path, () => {
      const paired = load();
      const changed = edit(paired.keys);
      if (changed) writePrivate(path, `${JSON.stringify(paired, null, 2)}\n`);
      return changed;
    });
  } catch (error) {
    throw hasCode(error, 'bad_key') ? error : unusable(`cannot be written (${messageOf(error)})`, 'check that folder');
  }
}

export function pairedKey(address: Address): Key | undefined {
  const url = formatAddress(address);
  const text = load().keys[url];
  try {
    return text === undefined ? undefined : parseKey(text);
  } catch {
    throw unusable(`hold a damaged key for ${url}`, `run \`mux pair ${url}\` again`);
  }
}

export function pairedUrls(): string[] {
  return Object.keys(load().keys).sort();
}

export async function storeKey(address: Address, key: Key): Promise<void> {
  await update((keys) => Reflect.set(keys, formatAddress(address), formatKey(key)));
}

/** Resolves with whether a key was stored for that address. */
export function forgetKey(address: Address): Promise<boolean> {
  const url = formatAddress(address);
  return update((keys) => url in keys && delete keys[url]);
}
