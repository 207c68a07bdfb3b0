// The record of what this machine's agents were asked to sign through mux: a line of JSON for each request.
import { join } from 'node:path';
import * as v from 'valibot';
import { stateFolder } from '../../../machine/folders';
import { appendRotating, readRotating } from '../../../machine/rotating-file';
import { failingWith, ignoringErrors } from '../../../protocol/failure';
import { SignatureEntry } from './entry';

const FORMAT = 1;
/** Each of its two files. About 18,000 entries: months of a person's pushes, or days of a fleet's. */
export const AGENT_LOG_MAX = 4 * 1024 * 1024;

/** Loose, so that the fields of a later version are printed too. */
const Line = v.looseObject({ format: v.literal(FORMAT), ...SignatureEntry.entries });

export function agentLogFile(): string {
  return join(stateFolder(), 'agent.log');
}

export function appendEntry(entry: SignatureEntry): void {
  appendRotating(agentLogFile(), `${JSON.stringify({ format: FORMAT, ...entry })}\n`, AGENT_LOG_MAX);
}

/** The last `most` entries, oldest first. A line that a full disk cut short is skipped. */
export function readEntries(most = Infinity): SignatureEntry[] {
  const path = agentLogFile();
  const text = failingWith('failed', `cannot read ${path}`, 'check that it is a file of yours', () =>
    readRotating(path),
  );
  // JSON escapes the quotes in a string, so this text can only begin a line.
  return text
    .split(/(?=\{"format":)/)
    .slice(-most)
    .flatMap((line) => {
      const { format, ...entry } = ignoringErrors(() => v.parse(Line, JSON.parse(line))) ?? {};
      return format ? (entry as SignatureEntry) : [];
    });
}
