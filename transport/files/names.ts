// Turns the names that a sender gives into names that are safe to create, and finds one that is free.
import { extname } from 'node:path';
import { codeOf, Failure } from '../../protocol/failure';

/** The longest name that common file systems take, in bytes. */
export const NAME_BYTES_MAX = 255;

/** Numbered names that are tried beside one that is taken. */
export const COPIES_MAX = 10_000;

/** A longer ending is a part of the name, and not its type. */
const EXTENSION_MAX = 16;

function split(name: string): [stem: string, extension: string] {
  const extension = /(?<=.)\.tar\.\w+$/.exec(name)?.[0] ?? extname(name);
  return extension.length > 1 && extension.length <= EXTENSION_MAX
    ? [name.slice(0, -extension.length), extension]
    : [name, ''];
}

/** Puts the suffix before the extension, and shortens the stem until the whole fits. */
function fitted(name: string, suffix: string): string {
  const [stem, extension] = split(name);
  const room = new Uint8Array(NAME_BYTES_MAX - Buffer.byteLength(suffix + extension));
  return stem.slice(0, new TextEncoder().encodeInto(stem, room).read) + suffix + extension;
}

/** One component of a path, without control characters or the marks that reorder text and so hide an extension. */
export function safeName(name: string): string {
  const safe = name.replace(/[/\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, '_');
  return /^\.{0,2}$/.test(safe) ? `_${safe}` : fitted(safe, '');
}

/** A safe name that has nothing to escape, since shells and coding agents do not read escapes alike. */
export function plainName(name: string): string {
  return safeName(name.replace(/[^\p{L}\p{M}\p{N}._+-]+/gu, '_'));
}

/** Calls `create` with the name, and then with numbered forms of it, for as long as it fails with EEXIST. */
export async function underFreeName<Value>(name: string, create: (name: string) => Promise<Value>): Promise<Value> {
  for (let copy = 0; copy <= COPIES_MAX; copy++) {
    try {
      return await create(copy === 0 ? name : fitted(name, `-${copy}`));
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
  }
  throw new Failure('exists', `${COPIES_MAX} files are named after ${name} already`, 'remove some');
}
