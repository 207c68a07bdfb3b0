// Opens a URL in this machine's browser.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { Failure } from '../../../protocol/failure';
import { within } from '../../../protocol/wait';
import { isAtWindows, powerShell } from './wsl';

/** A program that cannot open the URL has failed by then. One that can may run for as long as the browser does. */
const FAILURE_MS = 3000;

/** The browser must not write to mux's terminal, nor end with it. */
const APART = { stdio: 'ignore', detached: true } as const;

/** `entry` is a program, or a line for the shell in which `%s` stands for the URL. The URL is never part of that line. */
function run(entry: string, url: string): ChildProcess {
  if (!/\s/.test(entry) || existsSync(entry)) return spawn(entry, [url], APART);
  const line = entry.includes('%s') ? entry.replace(/(["']?)%s\1/g, () => '"$1"') : `${entry} "$1"`;
  return spawn('/bin/sh', ['-c', line, 'browser', url], APART);
}

async function succeeds(starting: ChildProcess | Promise<ChildProcess>): Promise<boolean> {
  try {
    const child = starting instanceof Promise ? await starting : starting;
    child.unref();
    const [status] = (await within(FAILURE_MS, once(child, 'exit'))) ?? [0];
    return status === 0;
  } catch {
    return false;
  }
}

/** As is the custom, BROWSER may list several entries with colons between them, and the first that works is used. */
export async function openInBrowser({ href }: URL): Promise<void> {
  const entries = (process.env.BROWSER ?? '').split(/:(?!\/\/)/).filter(Boolean);
  for (const entry of entries) if (await succeeds(run(entry, href))) return;
  if (entries.length === 0 && isAtWindows()) return void (await powerShell('Start-Process -FilePath $text', href));
  if (entries.length === 0 && (await succeeds((await import('open')).default(href)))) return;
  const advice = entries.length > 0 ? 'check BROWSER on this machine' : 'set BROWSER on this machine';
  throw new Failure('failed', `no browser opened ${href}`, advice);
}
