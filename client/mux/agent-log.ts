// `mux agent log`, for people.

import { stripControls } from '../../protocol/text';
import { describeEntry, type SignatureEntry } from '../core/agent/entry';

/** In this machine's time zone. */
function localTime(at: number): string {
  const shifted = new Date(at - new Date(at).getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 19).replace('T', ' ');
}

/** Enough of a fingerprint to tell a person's keys apart. The JSON has all of it. */
const KEY_SHOWN = 'SHA256:'.length + 8;

export function formatEntries(entries: SignatureEntry[]): string {
  if (entries.length === 0) return 'nothing has been signed through mux on this machine\n';
  const line = (entry: SignatureEntry) => [
    localTime(entry.at),
    `${entry.host}#${entry.session}`,
    entry.key?.slice(0, KEY_SHOWN) ?? '-',
    describeEntry(entry),
  ];
  return entries.map((entry) => `${stripControls(line(entry).join('  '))}\n`).join('');
}
