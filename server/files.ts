// What makes a process the daemon of a socket: the lock, the socket itself, its record and its agent folder.

import { existsSync, mkdirSync } from 'node:fs';
import type { Socket } from 'node:net';
import { dirname } from 'node:path';
import pLimit from 'p-limit';
import { ensurePrivateFolder, runtimeFolder } from '../machine/folders';
import { type Lock, tryLock } from '../machine/lock';
import { identify } from '../machine/processes/processes';
import { allRecords, isLive, readRecord, removeRecord, writeRecord } from '../machine/registry';
import { Failure, messageOf } from '../protocol/failure';
import { withoutRepeats } from '../protocol/text';
import { tryDial, UnixListener } from '../transport/unix';
import { type AgentFolder, sweepAgentFolders } from './agent/folder';
import type { Log } from './log';

/** How often the daemon checks that its socket files still exist. A client that finds one missing sends a signal. */
const REPAIR_MS = 2000;

export class DaemonFiles {
  readonly listener: UnixListener;
  private readonly queue = pLimit(1);
  private lock: Lock | undefined;
  private repairTimer: NodeJS.Timeout | undefined;
  private readonly noteProblem: (text: string) => void;

  constructor(
    private readonly socket: string,
    private readonly agents: AgentFolder,
    private readonly log: Log,
    accept: (socket: Socket) => void,
    /** A socket has been bound again, at another descriptor. */
    private readonly onRebound: () => void,
  ) {
    this.noteProblem = withoutRepeats(log.note);
    this.listener = new UnixListener(socket, {}, accept, (error) => log.fault('the control socket', error));
  }

  /** Returns false where another daemon has the socket. `predecessor` is one that is handing it over, or has died. */
  async claim(predecessor?: number): Promise<boolean> {
    try {
      const record = readRecord(this.socket);
      if (record && record.pid !== predecessor && isLive(record)) return false;
      if (!(await this.bind(predecessor))) return false;
    } catch (error) {
      this.lock?.release();
      if (error instanceof Failure) throw error;
      const summary = `cannot listen at ${this.socket} (${messageOf(error)})`;
      throw new Failure('cannot_listen', summary, 'make room there, or choose another --sock');
    }
    await this.startRepairs();
    return true;
  }

  /** From now on, binds each socket again whenever its file is deleted. */
  startRepairs(): Promise<void> {
    this.repairTimer ??= setInterval(() => void this.repair(), REPAIR_MS).unref();
    return this.repair();
  }

  /** Binds again whatever a /tmp cleaner has deleted. */
  repair(): Promise<void> {
    return this.queue(async () => {
      if (!this.repairTimer) return;
      try {
        const count = await this.agents.bindAll();
        if (count > 0) this.log.note(`bound ${count} agent sockets`);
        if (count > 0) this.onRebound();
      } catch (error) {
        this.logProblem(error);
      }
      try {
        if (!this.listener.bound && (await this.bind())) {
          this.log.note(`bound ${this.socket} again`);
          this.onRebound();
        }
        if (this.listener.bound && readRecord(this.socket)?.pid !== process.pid) this.record();
      } catch (error) {
        this.logProblem(error);
      }
    });
  }

  /** Removes what dead daemons have left. */
  async sweep(): Promise<void> {
    const records = allRecords();
    const dead = records.filter((record) => !isLive(record));
    const inUse = records.flatMap((record) => (dead.includes(record) ? [] : (record.agentFolder ?? [])));
    const folders = [this.agents.path, ...dead.flatMap(({ agentFolder }) => agentFolder ?? [])];
    for (const parent of new Set(folders.map(dirname))) await sweepAgentFolders(parent, inUse, this.log);
    for (const { socket, pid } of dead) removeRecord(socket, pid);
  }

  /** Stops repairing the sockets, and leaves them in place. */
  async stopRepairs(): Promise<void> {
    clearInterval(this.repairTimer);
    this.repairTimer = undefined;
    await this.queue(async () => {});
  }

  /** Removes the socket, record and lock, except any that another daemon has taken over. */
  release(): void {
    clearInterval(this.repairTimer);
    this.repairTimer = undefined;
    this.listener.close();
    try {
      removeRecord(this.socket, process.pid);
      this.lock?.release();
    } catch (error) {
      this.logProblem(error);
    }
    this.lock = undefined;
  }

  private async bind(predecessor?: number): Promise<boolean> {
    const folder = dirname(this.socket);
    if (folder === runtimeFolder()) ensurePrivateFolder(folder);
    else mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (!this.lock || !existsSync(this.lock.path)) {
      const lock = this.takeLock(predecessor);
      if (!lock) return false;
      // A /tmp cleaner may have deleted the lock file of a daemon that still listens.
      if (predecessor === undefined && (await tryDial(this.socket))?.destroy()) {
        lock.release();
        return false;
      }
      this.lock = lock;
    }
    this.record();
    await this.listener.bind();
    return true;
  }

  /** On a full disk a deleted lock file cannot be written again. That is only logged, so sessions stay reachable. */
  private takeLock(predecessor?: number): Lock | undefined {
    try {
      return tryLock(this.socket, predecessor);
    } catch (error) {
      if (!this.lock) throw error;
      this.logProblem(error);
      return this.lock;
    }
  }

  /** A failure to write the record is tolerated: the daemon still works, and is only harder to find. */
  private record(): void {
    try {
      writeRecord({ socket: this.socket, ...identify(), agentFolder: this.agents.path });
    } catch (error) {
      this.logProblem(error);
    }
  }

  private logProblem(error: unknown): void {
    this.noteProblem(`cannot keep the daemon's files in place: ${messageOf(error)}`);
  }
}
