// Words a transfer's contents and its progress for people.
import prettyBytes from 'pretty-bytes';
import type { Contents } from '../../protocol/channels/transfer';
import { plural } from '../../protocol/text';
import { safeName } from './names';

const NAMES_SHOWN = 3;

/** A longer name loses its middle, so that its extension stays in sight. */
const NAME_SHOWN_MAX = 48;

function shown(name: string): string {
  const all = [...safeName(name).replaceAll('"', "'")];
  const half = NAME_SHOWN_MAX / 2;
  return `"${(all.length > NAME_SHOWN_MAX ? [...all.slice(0, half), '…', ...all.slice(1 - half)] : all).join('')}"`;
}

export function describeNames(names: readonly string[]): string {
  const more = names.length - NAMES_SHOWN;
  return names.slice(0, NAMES_SHOWN).map(shown).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

export function describeContents({ names, entries, bytes }: Contents): string {
  const count = entries > names.length ? ` in ${entries} files and folders` : '';
  return `${describeNames(names)} (${prettyBytes(bytes)}${count})`;
}

export function describeProgress(moved: number, { bytes }: Contents): string {
  return `${Math.floor((100 * moved) / (bytes || 1))}% of ${prettyBytes(bytes)}`;
}

export function describeLeftOut(count: number): string {
  return `left out ${plural(count, 'link or special file')}; pack the folder with tar to keep everything`;
}
