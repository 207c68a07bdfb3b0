// The keys that `mux pair` has stored, by listener URL.
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { readText, writePrivate } from '../../machine/files';
import { stateFolder } from '../../machine/folders';
import { withLock } from '../../machine/lock';
import { Failure, hasCode, messageOf } from '../../protocol/failure';
import { formatKey, type Key, parseKey } from '../../protocol/key';
import { type Address, formatAddress } from '../../protocol/target';

const FORMAT = 1;

/** Loose, so that what a later version adds is kept. */
const Paired = v.looseObject({ format: v.literal(FORMAT), keys: v.record(v.string(), v.string()) });
type Paired = v.InferOutput<typeof Paired>;

function pairedFile(): string {
  return join(stateFolder(), 'paired.json');
}

function unusable(fault: string, fix: string): Failure {
  return new Failure('bad_key', `the paired keys in ${pairedFile()} ${fault}`, fix);
}

function load(): Paired {
  let stored: unknown;
  try {
    const text = readText(pairedFile())?.trim();
    stored = text ? JSON.parse(text) : { format: FORMAT, keys: {} };
  } catch (error) {
    // A parser's message would quote the keys.
    if (!(error instanceof SyntaxError)) throw unusable(`cannot be read (${messageOf(error)})`, 'check that file');
  }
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
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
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

/** Resolves to whether there was one. */
export function forgetKey(address: Address): Promise<boolean> {
  const url = formatAddress(address);
  return update((keys) => url in keys && delete keys[url]);
}
