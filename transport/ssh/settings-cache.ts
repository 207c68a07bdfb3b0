// The settings that `ssh -G` last reported for a host, with which `mux HOST` begins its login before it has asked again.
//
// The cache is only a guess, and the caller checks it against a new report. The times of the configuration files are kept
// too, so that an edit costs no abandoned connection, which sshd would count against this machine.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { readText, writePrivate } from '../../machine/files';
import { stateFolder } from '../../machine/folders';
import { ignoringErrors } from '../../protocol/failure';
import { type SshHost, targetWords } from '../../protocol/target';
import type { SshReport, SshSettings } from './config';

const FORMAT = 1;

interface Cache {
  format: number;
  /** Each file's path and time of change. */
  files: [string, number][];
  settings: [string, string][];
}

function cacheFile(host: SshHost): string {
  return join(stateFolder(), 'ssh-settings', `${encodeURIComponent(targetWords(host))}.json`);
}

/** Undefined where nothing usable is cached. A `MUX_SSH` may do anything at each run, so it is never run twice at once. */
export function cachedSettings(host: SshHost): SshSettings | undefined {
  if (process.env.MUX_SSH) return undefined;
  return ignoringErrors(() => {
    const { format, files, settings }: Cache = JSON.parse(readText(cacheFile(host)) ?? '');
    const unchanged = files.every(([path, changedAt]) => statSync(path).mtimeMs === changedAt);
    return format === FORMAT && unchanged && settings.length > 0 ? new Map(settings) : undefined;
  });
}

/** Nothing is cached where a `Match exec` ran, since the login and `ssh -G` would then run that command at once. */
export function cacheSettings(host: SshHost, report: SshReport): void {
  if (process.env.MUX_SSH) return;
  ignoringErrors(() => {
    const settings = report.problem || report.ranCommand ? [] : [...report.settings];
    const files = report.files.map((path): [string, number] => [path, statSync(path).mtimeMs]);
    const text = `${JSON.stringify({ format: FORMAT, files, settings } satisfies Cache)}\n`;
    if (readText(cacheFile(host)) !== text) writePrivate(cacheFile(host), text, { durable: false });
  });
}
