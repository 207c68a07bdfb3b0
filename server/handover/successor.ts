// The new daemon, as the old one sees it during an upgrade. It inherits the pty masters. channel.ts lists the steps.

import { type ChildProcess, spawn } from 'node:child_process';
import type { Duplex } from 'node:stream';
import { messageOf } from '../../protocol/failure';
import { within } from '../../protocol/wait';
import { stdioPassing } from '../descriptors';
import { HandoverChannel, Ready, step } from './channel';
import { HANDOVER_FORMAT, type Installation } from './state';

/** Holds the descriptor of the handover channel. A process that finds it set takes over, instead of starting afresh. */
export const HANDOVER_VARIABLE = 'MUX_HANDOVER_FD';

/** How long a process that is dying takes to be gone, on a loaded machine. */
const DEATH_MS = 2000;

export class Successor {
  private readonly channel: HandoverChannel;
  private readonly child: ChildProcess;
  private readonly ended: Promise<unknown>;
  private stderr = '';

  constructor({ node, program }: Installation, socket: string, masters: number[]) {
    // A child inherits the pty masters in any case. Passing each at its own number leaves no second copy open.
    let channelFd = 3;
    while (masters.includes(channelFd)) channelFd++;
    const stdio = stdioPassing([channelFd, ...masters]);
    stdio[2] = stdio[channelFd] = 'pipe';
    const env = { ...process.env, [HANDOVER_VARIABLE]: String(channelFd) };
    this.child = spawn(node, [program, '--sock', socket], { cwd: '/', env, detached: true, stdio });
    this.ended = new Promise((resolve) => this.child.on('close', resolve));
    this.child.on('error', (error) => {
      this.stderr = error.message;
    });
    this.child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.stderr = (this.stderr + text).slice(0, 4000);
    });
    const stream = this.child.stdio?.[channelFd];
    if (!stream) throw new Error('no file descriptors are left');
    this.channel = new HandoverChannel(stream as Duplex);
  }

  get pid(): number {
    return this.child.pid ?? 0;
  }

  /** Resolves with the new daemon's version. */
  async ready(): Promise<string> {
    const { version, formats } = await this.channel.receive(Ready);
    if (!formats.includes(HANDOVER_FORMAT)) throw new Error(`version ${version} cannot read this daemon's state`);
    return version;
  }

  async load(states: Iterable<unknown>): Promise<void> {
    for (const state of states) await this.channel.send(state);
    await this.channel.receive(step('loaded'));
  }

  /** Once this resolves, the new daemon has taken over, and the upgrade cannot be undone. */
  async bindAndServe(): Promise<void> {
    await this.channel.send({ step: 'bind' });
    await this.channel.receive(step('bound'));
    await this.channel.send({ step: 'serve' });
    this.release();
  }

  /** Kills the new daemon. Resolves with the error message that it printed, or else with that of `error`. */
  async abort(error: unknown): Promise<string> {
    if (this.channel.closed) await within(DEATH_MS, this.ended);
    const { exitCode, signalCode } = this.child;
    const death = signalCode
      ? `it was ended by ${signalCode}`
      : exitCode !== null && `it exited with status ${exitCode}`;
    // Kill first: the new daemon takes a closed channel to mean that this daemon has died, and would take over.
    this.child.kill('SIGKILL');
    await within(DEATH_MS, this.ended);
    this.release();
    const lines = this.stderr.trim().split('\n');
    const complaint = lines.find((line) => /^muxd: |^\w*Error\b/.test(line)) ?? lines.at(-1);
    return complaint?.replace(/^muxd: /, '') || death || messageOf(error);
  }

  private release(): void {
    this.channel.close();
    this.child.stderr?.destroy();
    this.child.unref();
  }
}
