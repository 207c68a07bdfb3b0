// The temporary folder of one test, and everything that must be undone when the test ends.

import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { identify, isRunning, type ProcessIdentity } from '../../machine/processes/processes';
import { removeKeyFilesUnder } from './output-keys';
import { hasVariable, killTogether, processTree } from './processes';
import { until } from './wait';

/** Holds the site's folder in every process that a test starts. A daemon detaches, but keeps its environment. */
export const MARK = 'E2E_WORLD';

const open = new Set<Site>();
process.on('exit', () => {
  for (const site of open) site.killAll();
});

export class Site {
  /** Directly under /tmp, since a socket's path must be short. */
  readonly dir = realpathSync(mkdtempSync('/tmp/e2e-'));
  /** On the PATH of every machine, for stand-ins such as an ssh with its own config. */
  readonly tools = join(this.dir, 'tools');
  /** Variables for every machine that is made from now on. */
  readonly env: Record<string, string> = { [MARK]: this.dir };
  private readonly cleanups: (() => unknown)[] = [];
  private readonly started = new Map<number, ProcessIdentity>();
  private serial = 0;

  constructor() {
    mkdirSync(this.tools);
    symlinkSync(process.execPath, join(this.tools, 'node'));
    open.add(this);
  }

  /** A path in the folder that has not been given out before. */
  freshPath(stem: string): string {
    return join(this.dir, `${stem}-${++this.serial}`);
  }

  defer(cleanup: () => unknown): void {
    this.cleanups.push(cleanup);
  }

  /** For a child that may lose the mark, as sshd does when it sets its title. */
  own(pid: number): void {
    this.started.set(pid, identify(pid));
  }

  processes(): number[] {
    return processTree((pid) => {
      const child = this.started.get(pid);
      return (child !== undefined && isRunning(child)) || hasVariable(pid, MARK, this.dir);
    });
  }

  /** Returns how many were still running. */
  killAll(): number {
    return killTogether(this.processes());
  }

  async close(): Promise<void> {
    await until(() => this.killAll() === 0, "the test's processes to end");
    for (const cleanup of this.cleanups.splice(0).reverse()) await cleanup();
    open.delete(this);
    removeKeyFilesUnder(this.dir);
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }
}
