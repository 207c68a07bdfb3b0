// Formats the entries of `mux agent log` for people to read.

import { stripControls } from '../../protocol/text';
import { type AgentLogEntry, describeEntry } from '../core/agent/entry';

/** In this machine's time zone. */
function localTime(at: number): string {
  const shifted = new Date(at - new Date(at).getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 19).replace('T', ' ');
}

/** Enough of a fingerprint to tell a person's keys apart. The JSON has all of it. */
const KEY_SHOWN = 'SHA256:'.length + 8;
/** gpg's long key id is the end of the fingerprint. */
const GPG_KEY_ID = 16;

export function formatEntries(entries: AgentLogEntry[]): string {
  if (entries.length === 0) return 'mux has recorded no signature or key change on this machine\n';
  const line = (entry: AgentLogEntry) => [
    localTime(entry.at),
    entry.session ? `${entry.host}#${entry.session}` : entry.host,
    (entry.kind === 'gpg' ? entry.key?.slice(-GPG_KEY_ID) : entry.key?.slice(0, KEY_SHOWN)) ?? '-',
    describeEntry(entry),
  ];
  return entries.map((entry) => `${stripControls(line(entry).join('  '))}\n`).join('');
}
