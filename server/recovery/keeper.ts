// The keeper: a /bin/sh that keeps the shells alive if the daemon dies, and starts a new daemon for them.
//
// A shell lives for as long as some process holds its pty master. The keeper inherits every master, the journal and the
// listening socket, and waits for a line on a pipe from the daemon:
//
//     a line            it has been dismissed, and exits
//     the pipe closes   the daemon has died; it runs a new one, which inherits all that it holds
//
// Meanwhile the system queues those who dial the socket, so no client takes the daemon for gone or starts another. The
// keeper stays until the new daemon has a keeper of its own and kills it, and runs that daemon again if it dies first.
//
// A descriptor cannot be given to a process that runs, so a new keeper replaces the old one whenever the set changes.
import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import type { Socket } from 'node:net';
import * as v from 'valibot';
import { programPath } from '../../machine/installation';
import { signal } from '../../machine/processes';
import { ignoringErrors } from '../../protocol/failure';
import { count } from '../../protocol/fields';
import { inheriting } from '../descriptors';
import { logFile } from '../log';

/** Daemons in a row that may die before they have served for a moment. After that, a new one would fare no better. */
export const CRASHES_MAX = 8;

/**
 * The paths are in its environment, so that a command which kills every `muxd` spares it. If this installation has been
 * moved or removed since, any other is better than none.
 */
const SCRIPT = `read -r _ && exit; export MUX_KEEPER_PID=$$; n=0; set -- "$MUX_KEEPER_NODE" "$MUX_KEEPER_PROGRAM"
if [ ! -x "$1" ] || [ ! -f "$2" ]; then
  echo "the daemon has died, and $1 or $2 is gone; trying the muxd on PATH" >>"$MUX_KEEPER_LOG"; set -- muxd
fi
while [ $((n += 1)) -le ${CRASHES_MAX} ]; do "$@" --sock "$MUX_KEEPER_SOCKET"; [ $? -gt 128 ] || exit; done`;

/** The descriptors that a keeper holds. A later version must read this, so fields are only ever added. */
const Held = v.object({
  journal: count,
  listener: v.optional(count),
  /** By the id of each session. A number alone would not do, since it may be another session's in the journal by then. */
  masters: v.record(v.string(), count),
});
export type Held = v.InferOutput<typeof Held>;

export class Keeper {
  private readonly child: ChildProcess;
  private dismissed = false;

  /** It holds the descriptors once this returns. `onLost` is called if it ends without having been dismissed. */
  constructor(socket: string, held: Held, onLost: () => void) {
    const stdio = inheriting([held.journal, held.listener ?? [], Object.values(held.masters)].flat());
    stdio[0] = 'pipe';
    const env = {
      ...process.env,
      MUX_KEEPER_NODE: process.execPath,
      MUX_KEEPER_PROGRAM: programPath('muxd'),
      MUX_KEEPER_SOCKET: socket,
      MUX_KEEPER_LOG: logFile(socket),
      MUX_KEEPER_HELD: JSON.stringify(held),
    };
    this.child = spawn('/bin/sh', ['-c', SCRIPT, 'mux-keeper'], { cwd: '/', env, detached: true, stdio });
    this.child.on('error', () => {}).on('exit', () => this.dismissed || onLost());
    if (this.child.pid === undefined) throw new Error('no process or descriptor is left for it');
    this.child.unref();
    (this.child.stdin as Socket).unref().on('error', () => {});
  }

  dismiss(): void {
    this.dismissed = true;
    this.child.stdin?.end('\n');
    // One that has been stopped would not read the line.
    this.child.kill('SIGKILL');
  }
}

/** The keeper that has started this process. */
export class StartingKeeper {
  private constructor(
    readonly held: Held,
    private readonly pid: number,
  ) {}

  /** Undefined where no keeper has. It takes the keeper's variables out of the environment. */
  static take(): StartingKeeper | undefined {
    const { MUX_KEEPER_HELD: held, MUX_KEEPER_PID: pid } = process.env;
    for (const name of Object.keys(process.env)) if (name.startsWith('MUX_KEEPER_')) delete process.env[name];
    return held ? new StartingKeeper(v.parse(Held, JSON.parse(held)), Number(pid)) : undefined;
  }

  /** Closes the journal, and the masters of all but these sessions, before they can leak into a child. */
  closeAllBut(ids: Set<string>): void {
    const unused = Object.entries(this.held.masters).flatMap(([id, fd]) => (ids.has(id) ? [] : fd));
    for (const fd of [this.held.journal, ...unused]) ignoringErrors(() => closeSync(fd));
  }

  dismiss(): void {
    if (process.ppid === this.pid) signal(this.pid, 'SIGKILL');
  }
}
