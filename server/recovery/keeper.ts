// The keeper: a /bin/sh that keeps the shells alive if the daemon dies, and starts a new daemon for them.
//
// A shell lives for as long as some process holds its pty master. The keeper inherits every master, the journal and the
// listening sockets, and waits for a line on a pipe from the daemon:
//
//     a line            it has been dismissed, and exits
//     the pipe closes   the daemon has died; it runs a new one, which inherits all that it holds
//
// Meanwhile the kernel queues new connections, so no client thinks the daemon is gone or starts another. The keeper stays
// until a new daemon has a keeper of its own and kills it. Where a daemon fails to start, the keeper logs why and tries
// the other installations that it knows. It goes on trying for as long as any shell runs.
//
// A running shell script cannot be given a descriptor, so a new keeper replaces the old one whenever the set changes.

import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import type { Socket } from 'node:net';
import * as v from 'valibot';
import { programPath } from '../../machine/installation';
import { signal } from '../../machine/processes/processes';
import { ignoringErrors } from '../../protocol/failure';
import { count } from '../../protocol/fields';
import { shellQuote } from '../../protocol/text';
import { stdioPassing } from '../descriptors';
import type { Installation } from '../handover/state';
import { logFile } from '../log';

/** Tells the keeper that another daemon serves, or that the socket has been given up. */
export const EXIT_NOT_NEEDED = 3;

/**
 * Each installation is a line of shell words in MUX_KEEPER_TRY. Only the first round's failures are logged, so that the
 * log does not fill up. The script and its paths are passed in the environment, so that `pkill -f muxd` does not match
 * the keeper.
 */
const SCRIPT = `read -r _ && exit; export MUX_KEEPER_PID=$$; round=0; IFS='
'; set -f
while :; do
  for words in $MUX_KEEPER_TRY; do
    said=$(eval "exec $words --sock \\"\\$MUX_KEEPER_SOCKET\\"" 2>&1 >/dev/null); status=$?
    case $status in 0 | ${EXIT_NOT_NEEDED}) exit ;; esac
    [ $round = 0 ] || continue
    why=$(printf '%s\\n' "$said" | grep -E 'Error|muxd|not found' | grep -v '^ ' | head -n 1 | cut -c 1-500)
    echo "$(date -u +%Y-%m-%dT%H:%M:%S.000Z) [$$] the keeper could not start $words (\${why:-status $status})" >>"$MUX_KEEPER_LOG"
  done
  alive=; for pid in $MUX_KEEPER_SHELLS; do kill -0 $pid && alive=1 && break; done
  [ "$alive" ] || exit
  [ $((round += 1)) = 1 ] && echo "$(date -u +%Y-%m-%dT%H:%M:%S.000Z) [$$] the shells run on, and the keeper waits for a muxd that works" >>"$MUX_KEEPER_LOG"
  if [ $round -lt 60 ]; then sleep 1; else sleep 5; fi
done`;

export interface KeeperOrders {
  socket: string;
  /** This daemon's installation, and then those of the daemons that it took over from. */
  installations: Installation[];
  /** The pids of the sessions' programs. */
  shells: number[];
}

/** The descriptors that a keeper holds. A later version must read this, so fields are only ever added. */
const Held = v.object({
  journal: count,
  listener: v.optional(count),
  /** The pty masters by session id, since a descriptor's number in the journal may have been reused by then. */
  masters: v.record(v.string(), count),
  /** The agent sockets, by session id. */
  agents: v.optional(v.record(v.string(), count), {}),
  /** Descriptors that the keeper inherits unavoidably, and that the next daemon closes. */
  unwanted: v.optional(v.array(count), []),
});
export type Held = v.InferOutput<typeof Held>;

export class Keeper {
  private readonly child: ChildProcess;
  private dismissed = false;

  /** The keeper holds the descriptors once this returns. `onLost` is called if it ends without being dismissed. */
  constructor({ socket, installations, shells }: KeeperOrders, held: Held, onLost: () => void) {
    const sockets = [held.listener ?? [], Object.values(held.agents), held.unwanted].flat();
    const stdio = stdioPassing([held.journal, ...Object.values(held.masters), ...sockets]);
    const commands = installations.map(({ node, program }) => `${shellQuote(node)} ${shellQuote(program)}`);
    // Fallbacks, in case Node or mux has been reinstalled at another path.
    const others = [`node ${shellQuote(programPath('muxd'))}`, 'muxd'];
    stdio[0] = 'pipe';
    const env = {
      ...process.env,
      MUX_KEEPER_SCRIPT: SCRIPT,
      MUX_KEEPER_TRY: [...commands, ...others].join('\n'),
      MUX_KEEPER_SHELLS: shells.join('\n'),
      MUX_KEEPER_SOCKET: socket,
      MUX_KEEPER_LOG: logFile(socket),
      MUX_KEEPER_HELD: JSON.stringify(held),
    };
    this.child = spawn('/bin/sh', ['-c', 'eval "$MUX_KEEPER_SCRIPT"', 'mux-keeper'], {
      cwd: '/',
      env,
      detached: true,
      stdio,
    });
    this.child.on('error', () => {}).on('exit', () => this.dismissed || onLost());
    if (this.child.pid === undefined) throw new Error('no process or descriptor is left for it');
    this.child.unref();
    (this.child.stdin as Socket).unref().on('error', () => {});
  }

  get pid(): number {
    return this.child.pid as number;
  }

  dismiss(): void {
    this.dismissed = true;
    this.child.stdin?.end('\n');
    // A keeper that is suspended would not read the line.
    this.child.kill('SIGKILL');
  }
}

/** The keeper that has started this process. */
export class StartingKeeper {
  private constructor(
    readonly held: Held,
    private readonly pid: number,
  ) {}

  /** Undefined if no keeper started this process. Removes the keeper's variables from the environment. */
  static take(): StartingKeeper | undefined {
    const { MUX_KEEPER_HELD: held, MUX_KEEPER_PID: pid } = process.env;
    for (const name of Object.keys(process.env)) if (name.startsWith('MUX_KEEPER_')) delete process.env[name];
    return held ? new StartingKeeper(v.parse(Held, JSON.parse(held)), Number(pid)) : undefined;
  }

  /** Closes the journal, and the descriptors of all but these sessions, before they can leak into a child. */
  closeAllBut(ids: Set<string>): void {
    const unused = [this.held.masters, this.held.agents]
      .flatMap(Object.entries<number>)
      .flatMap(([id, fd]) => (ids.has(id) ? [] : fd));
    for (const fd of [this.held.journal, ...this.held.unwanted, ...unused]) ignoringErrors(() => closeSync(fd));
  }

  dismiss(): void {
    if (process.ppid === this.pid) signal(this.pid, 'SIGKILL');
  }
}
