// The settings that `ssh -G` last reported for a host, with which `mux HOST` begins its login before it has asked again.
//
// The cache is only a guess, and the caller checks it against a new report. The times of the configuration files are kept
// too, so that an edit costs no abandoned connection, which sshd would count against this machine.
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, readText, writePrivate } from '../../machine/files';
import { stateFolder } from '../../machine/folders';
import { ignoringErrors } from '../../protocol/failure';
import { type SshHost, targetWords } from '../../protocol/target';
import type { SshReport, SshSettings } from './config';

const FORMAT = 1;

/** Beyond this, the files that were written longest ago are removed. Their hosts' next logins wait for `ssh -G`. */
export const CACHED_HOSTS_MAX = 1024;

interface Cache {
  format: number;
  /** Each file's path and time of change. */
  files: [string, number][];
  settings: [string, string][];
}

function settingsFolder(): string {
  return join(stateFolder(), 'ssh-settings');
}

function cacheFile(host: SshHost): string {
  return join(settingsFolder(), `${encodeURIComponent(targetWords(host))}.json`);
}

function makeRoom(): void {
  const paths = listFolder(settingsFolder()).map((name) => join(settingsFolder(), name));
  if (paths.length < CACHED_HOSTS_MAX) return;
  const newestFirst = paths.map((path) => ({ path, at: statSync(path).mtimeMs })).sort((a, b) => b.at - a.at);
  for (const { path } of newestFirst.slice(CACHED_HOSTS_MAX - 1)) rmSync(path, { force: true });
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
    const before = readText(cacheFile(host));
    if (before === undefined) makeRoom();
    if (before !== text) writePrivate(cacheFile(host), text, { durable: false });
  });
}
