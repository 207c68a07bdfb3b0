// Gives the daemon, its keeper and each session a systemd scope, where the user has a service manager.
//
// A scope is a cgroup. systemd-oomd kills a whole cgroup, and a logout can end that of its login. So nothing of mux stays
// in the cgroup that started the daemon, and no session shares one:
//
//     session-4.scope                     the login; mux leaves only an anchor here (anchor.ts)
//     user@1000.service/app.slice/
//       mux-TAG-daemon-PID.scope
//       mux-TAG-keeper-PID.scope          starts a new daemon if the daemon's scope is killed
//       mux-TAG-session-ID.scope
//
// TAG is random, and a later daemon reads it from its own cgroup. Each process is moved once it runs, and stays where it
// is if the manager refuses. `systemd-run --scope` would not start the program at all then.

import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { userId } from '../../machine/folders';
import { scopePrefixIn } from '../../machine/logind';
import { procFile } from '../../machine/processes/proc';
import { randomId } from '../../machine/random';
import { ignoringErrors } from '../../protocol/failure';
import { shellQuote, withoutRepeats } from '../../protocol/text';
import type { Log } from '../log';
import { nextTable } from '../session/terminate';
import { anchorLogin } from './anchor';

/** A manager answers in a few milliseconds. A session's program waits no longer than this for its scope. */
export const SCOPE_WAIT_SECONDS = 1;

/** Each new session replaces the keeper, so a keeper is moved only once it has lasted this long. */
const KEEPER_DELAY_MS = 200;

const EXIT_TIMED_OUT = 124;

/**
 * Takes a scope's name, its `Before` list, and pids. From systemd 253 the kernel's killing of one process
 * stops its whole scope, unless OOMPolicy says otherwise; older managers refuse that property. An interactive shell
 * ignores SIGTERM, and needs SendSIGHUP. The call only queues a job, which `systemctl start` waits for.
 */
const SCRIPT = `name=$1 before=$2; shift 2; pids="$# $*"
start() {
  count=$1; shift
  busctl --user --quiet call org.freedesktop.systemd1 /org/freedesktop/systemd1 org.freedesktop.systemd1.Manager \\
    StartTransientUnit 'ssa(sv)a(sa(sv))' "$name" fail $count PIDs au $pids Before as $before \\
    SendSIGHUP b true CollectMode s inactive-or-failed "$@" 0
}
{ start 5 OOMPolicy s continue 2>/dev/null || start 4; } && exec systemctl --user start "$name"`;

/** The folder of this user's service manager and bus. After `su`, XDG_RUNTIME_DIR may name another user's. */
function managerFolder(): string | undefined {
  const folder = process.env.XDG_RUNTIME_DIR;
  if (!folder) return undefined;
  const isOwn = (name: string) => ignoringErrors(() => statSync(join(folder, name)).uid) === userId();
  return isOwn('systemd/private') && isOwn('bus') ? folder : undefined;
}

export class Scopes {
  private readonly prefix: string;
  /** The unit that this daemon runs in, once it has moved. */
  private readonly unit: string;
  private readonly staysInUnit: boolean;
  /** The manager let the last call time out. No session waits for it until it answers again. */
  private hung = false;
  private keeperTimer: NodeJS.Timeout | undefined;
  private readonly noteProblem: (text: string) => void;

  /**
   * Undefined without a user manager, and outside the user's slice. A system service or a batch job would end at logout if
   * it moved. In a container that shares the runtime folder, the manager would take our pids for other processes.
   */
  static find(daemon: { foreground: boolean; fresh: boolean }, log: Log): Scopes | undefined {
    const folder = managerFolder();
    const cgroup = folder && procFile(process.pid, 'cgroup');
    return folder && cgroup?.includes('/user.slice/') ? new Scopes(folder, cgroup, daemon, log) : undefined;
  }

  private constructor(
    private readonly folder: string,
    /** Where this process started. */
    private readonly cgroup: string,
    { foreground, fresh }: { foreground: boolean; fresh: boolean },
    log: Log,
  ) {
    this.prefix = scopePrefixIn(cgroup) ?? `mux-${randomId(4)}-`;
    // The daemon of a user unit belongs in that service. After an upgrade, a daemon is in its predecessor's scope.
    const service = foreground ? /\/user@\d+\.service\/(?:.*\/)?(.+\.service)$/m.exec(cgroup)?.[1] : undefined;
    const inherited = fresh ? undefined : /\/(mux-\w+-daemon-\d+\.scope)$/m.exec(cgroup)?.[1];
    this.staysInUnit = (service ?? inherited) !== undefined;
    this.unit = service ?? inherited ?? this.nameOf('daemon', process.pid);
    this.noteProblem = withoutRepeats(log.note);
  }

  /** Moves the daemon, and those of the sessions that it has taken over that still share its cgroup. */
  async moveDaemon(sessions: { id: string; pid: number }[]): Promise<void> {
    const shares = ({ pid }: { pid: number }) => procFile(pid, 'cgroup') === this.cgroup;
    if (!this.staysInUnit && anchorLogin(this.cgroup, this.prefix)) await this.move(this.unit, [process.pid]);
    for (const { id, pid } of sessions.filter(shares)) {
      const family = (await nextTable()).family(pid, []).filter(shares);
      const pids = family.map((member) => member.pid);
      if (pids.length > 0 && !this.hung) await this.move(this.nameOf('session', id), pids);
    }
  }

  moveKeeper(pid: number): void {
    clearTimeout(this.keeperTimer);
    const move = () => procFile(pid, 'cgroup') && void this.move(this.nameOf('keeper', pid), [pid]);
    this.keeperTimer = setTimeout(move, KEEPER_DELAY_MS).unref();
  }

  /** Commands with which `sh` moves itself before it becomes a session's program, so that no child is left behind. */
  sessionCommands(id: string): string[] {
    const words = this.command(this.nameOf('session', id));
    return this.hung ? [] : [`${words.map(shellQuote).join(' ')} $$ </dev/null >/dev/null`];
  }

  private nameOf(kind: 'daemon' | 'keeper' | 'session', id: string | number): string {
    return `${this.prefix}${kind}-${id}.scope`;
  }

  /** The pids go at the end. DBUS_SESSION_BUS_ADDRESS may name a desktop's bus that has no systemd on it. */
  private command(name: string): string[] {
    const variables = [`XDG_RUNTIME_DIR=${this.folder}`, `PATH=${process.env.PATH ?? '/bin'}:/usr/bin`];
    const limited = ['timeout', String(SCOPE_WAIT_SECONDS), '/bin/sh', '-c', SCRIPT, 'mux-scope'];
    // At a shutdown the daemon stops first, so that it saves its sessions as lost and ends them itself.
    const before = name === this.unit ? '0' : `1 ${this.unit}`;
    return ['/usr/bin/env', '-u', 'DBUS_SESSION_BUS_ADDRESS', ...variables, ...limited, name, before];
  }

  private move(name: string, pids: number[]): Promise<void> {
    const [file = '', ...args] = [...this.command(name), ...pids.map(String)];
    return new Promise<void>((resolve) => {
      execFile(file, args, (error, _, stderr) => {
        this.hung = error?.code === EXIT_TIMED_OUT;
        const cause = this.hung ? 'it does not answer' : stderr.trim().split('\n')[0] || error?.code;
        if (error) this.noteProblem(`systemd's user manager has made no scope (${cause})`);
        resolve();
      });
    }).catch(() => {});
  }
}
