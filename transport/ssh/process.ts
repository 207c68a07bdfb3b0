// One running ssh: its streams, its stderr, and how it is ended.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { signal } from '../../machine/processes/processes';
import type { Pipe } from '../../protocol/link/pipe';
import { CLOSE_WAIT_MS, streamPipe } from '../stream-pipe';
import { sshCommand } from './config';
import { type SshExit, spawnFailure } from './failures';
import { SshStderr } from './stderr';

/** How long ssh's streams are read after its exit. They may never close, since a ControlMaster can inherit them. */
const STDERR_WAIT_MS = 250;

export interface SshStart {
  args: string[];
  env: NodeJS.ProcessEnv;
  /** Without a controlling terminal, in a process group of its own. */
  detached: boolean;
  /** This ssh may become a ControlMaster, and so carry the user's other logins. */
  master: boolean;
}

export class SshProcess {
  readonly stderr = new SshStderr();
  /** Rejects where ssh could not be started. */
  readonly ended: Promise<SshExit>;
  readonly child: ChildProcessWithoutNullStreams;

  constructor(private readonly start: SshStart) {
    const { args, env, detached } = start;
    this.child = spawn(...sshCommand(args), { env, detached });
    this.ended = new Promise((resolve, reject) => {
      this.child.on('error', (error) => reject(spawnFailure(error)));
      this.child.on('exit', (status) => {
        const finish = () => resolve({ status, stderr: this.stderr.lines });
        // `setImmediate` lets pending output be read first, even if the timer fired late.
        const timer = setTimeout(() => setImmediate(finish), STDERR_WAIT_MS);
        this.child.on('close', () => finish() ?? clearTimeout(timer));
      });
    });
    // With no descriptors left there are no streams, and only the error event follows.
    for (const stream of this.child.stdio ?? []) stream?.on('error', () => {});
    this.child.stderr?.setEncoding('utf8').on('data', (text: string) => this.stderr.add(text));
  }

  /** Ends a login that is still under way, with its jump host and its askpass helper. */
  abandon(): void {
    const { pid } = this.child;
    if (pid && this.start.detached && this.running) signal(-pid, 'SIGTERM');
    this.kill();
    for (const stream of this.child.stdio ?? []) stream?.destroy();
  }

  /** ssh's stdin and stdout as a pipe. `release` must remove the caller's listener from stdout, so that data flows. */
  pipe(release: () => void): Pipe {
    const { stdin, stdout, stderr } = this.child;
    const streams = streamPipe(stdout, stdin);
    this.child.unref();
    (stderr as Socket).unref();
    const outlived = this.ended.then(() => void stderr.destroy());
    return {
      read: (reader) => {
        release();
        streams.read({
          data: (bytes) => reader.data(bytes),
          close: (error) => {
            this.killLater();
            reader.close(error);
          },
        });
        outlived.then(() => setTimeout(() => stdout.destroy(), STDERR_WAIT_MS).unref());
      },
      write: streams.write,
      writev: streams.writev,
      get queued() {
        return streams.queued;
      },
      close: () => {
        release();
        return streams.close().then(() => this.killLater());
      },
      destroy: () => {
        streams.destroy();
        this.kill();
      },
    };
  }

  /** Keeps mux running until ssh exits. This undoes the `unref` in `pipe`. */
  hold(): this {
    this.child.ref();
    return this;
  }

  private get running(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  /** With its stdin closed ssh ends by itself, unless the link is dead or it is the master of other sessions. */
  private killLater(): void {
    if (!this.start.master) setTimeout(() => this.kill(), CLOSE_WAIT_MS).unref();
  }

  /** SIGTERM lets ssh end its ProxyCommand and remove its control socket. */
  private kill(): void {
    if (this.child.kill('SIGTERM')) setTimeout(() => this.child.kill('SIGKILL'), CLOSE_WAIT_MS).unref();
  }
}
