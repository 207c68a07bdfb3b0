// The record of what hosts have asked of this machine's agents through mux: a line of JSON for each request.
// Each host has files of its own, so that no host can push out another's entries.

import { join } from 'node:path';
import * as v from 'valibot';
import { listFolder } from '../../../machine/files';
import { stateFolder } from '../../../machine/folders';
import { shortHash } from '../../../machine/registry';
import { appendRotating, readRotating } from '../../../machine/rotating-file';
import { failingWith, ignoringErrors, messageOf } from '../../../protocol/failure';
import { AgentLogEntry } from './entry';

const FORMAT = 1;
/** Each of a host's two files. About 18,000 entries: months of a person's pushes, or days of a fleet's. */
export const AGENT_LOG_MAX = 4 * 1024 * 1024;

/** Loose, so that the fields of a later version are printed too. */
const Line = v.looseObject({ format: v.literal(FORMAT), ...AgentLogEntry.entries });

export function agentLogFolder(): string {
  return join(stateFolder(), 'agent-log');
}

export function appendEntry(entry: AgentLogEntry): void {
  const path = join(agentLogFolder(), `${shortHash(entry.host)}.log`);
  appendRotating(path, `${JSON.stringify({ format: FORMAT, ...entry })}\n`, AGENT_LOG_MAX);
}

/** Returns a notice for the user if the entry could not be written. */
export function recordEntry(entry: AgentLogEntry): string | undefined {
  try {
    appendEntry(entry);
    return undefined;
  } catch (error) {
    return `uses of your keys are not being recorded (${messageOf(error)}); check ${agentLogFolder()} and its disk`;
  }
}

/** The last `most` entries of all hosts, oldest first. */
export function readEntries(most = Infinity): AgentLogEntry[] {
  const folder = agentLogFolder();
  const names = failingWith('failed', `cannot read ${folder}`, 'check that it is a folder of yours', () =>
    listFolder(folder),
  );
  const ofHosts = new Set(names.flatMap((name) => /^\w+\.log/.exec(name)?.[0] ?? []));
  // Earlier releases kept one log for all hosts.
  const paths = [join(stateFolder(), 'agent.log'), ...Array.from(ofHosts, (name) => join(folder, name))];
  return paths
    .flatMap((path) => readLogFile(path, most))
    .sort((a, b) => a.at - b.at)
    .slice(-most);
}

/** A line that a full disk cut short is skipped. */
function readLogFile(path: string, most: number): AgentLogEntry[] {
  const text = failingWith('failed', `cannot read ${path}`, 'check that it is a file of yours', () =>
    readRotating(path),
  );
  // JSON escapes the quotes in a string, so this text can only begin a line.
  return text
    .split(/(?=\{"format":)/)
    .slice(-most)
    .flatMap((line) => {
      const { format, ...entry } = ignoringErrors(() => v.parse(Line, JSON.parse(line))) ?? {};
      return format ? (entry as AgentLogEntry) : [];
    });
}
