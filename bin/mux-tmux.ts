// mux-tmux: tmux's command line, which the daemon runs. All that a plain command does not need is in a file of its own.
import { lstatSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { exchange } from '../client/core/exchange';
import { type GlobalFlags, parseGlobalFlags } from '../client/tmux/global-flags';
import { needsOf } from '../client/tmux/needs';
import { readStdin, writeAll } from '../client/tmux/stdio';
import { userId } from '../machine/folders';
import { startingAttributes } from '../machine/processes/attributes';
import { socketPath } from '../machine/socket';
import { hasCode, hasTrait, ignoringErrors, messageOf } from '../protocol/failure';
import type { DraftParams, EventOf } from '../protocol/requests';
import { stripControls } from '../protocol/text';
import { tmuxFailure } from '../protocol/tmux/failure';
import type { TMUX } from '../protocol/tmux/request';
import { TMUX_VERSION } from '../protocol/tmux/version';

/** How long one daemon may take to make way for the next, in an upgrade, a stop or a recovery. */
const RETRY_MS = 30_000;
const RETRY_PAUSE_MS = 20;

type TmuxParams = DraftParams<typeof TMUX>;

const slowPaths = () => import('./mux-tmux/slow-paths');

/** Inside a real tmux, TMUX and TMUX_PANE are that server's. They are dropped, since they name nothing of mux. */
async function chooseSocket(sock: string | undefined): Promise<string> {
  const { env } = process;
  const inside = env.TMUX?.replace(/(,[^,]*){1,2}$/, '');
  const isOurs = inside && (inside === env.MUX_SOCK || (await slowPaths()).isDaemonSocket(inside));
  const path = socketPath(sock ?? (isOurs ? inside : undefined));
  if (inside && inside !== path) for (const name of ['TMUX', 'TMUX_PANE']) delete env[name];
  return path;
}

/** Undefined for every failure, which `dialDaemon` then deals with. */
function dialQuickly(path: string): Promise<Socket | undefined> | undefined {
  if (ignoringErrors(() => lstatSync(path).uid) !== userId()) return undefined;
  return new Promise((resolve) => {
    const socket = connect(path, () => resolve(socket)).once('error', () => resolve(undefined));
  });
}

async function terminalSize(): Promise<TmuxParams['terminal']> {
  const { isatty } = await import('node:tty');
  return isatty(0) && isatty(1) ? { cols: process.stdout.columns || 80, rows: process.stdout.rows || 24 } : undefined;
}

async function runCommands(path: string, { args, configFiles, neverStart, sock }: GlobalFlags): Promise<number> {
  const needs = needsOf(args);
  if (needs.killsServer && sock === undefined) (await slowPaths()).refuseIfIsolated();
  const params: TmuxParams = {
    args,
    configFiles,
    cwd: ignoringErrors(() => process.cwd()),
    env: { ...process.env } as Record<string, string>,
    attributes: needs.attributes ? startingAttributes() : undefined,
    terminal: needs.terminal ? await terminalSize() : undefined,
    pid: process.pid,
    stdin: needs.stdin ? readStdin() : undefined,
  };
  for (let deadline = Date.now() + RETRY_MS; ; await new Promise((resolve) => setTimeout(resolve, RETRY_PAUSE_MS))) {
    const socket = (await dialQuickly(path)) ?? (await (await slowPaths()).dial(path, !neverStart && needs.start));
    let resume: string[] | undefined;
    const onEvent = (event: EventOf<typeof TMUX>) => {
      writeAll(1, event.stdout);
      writeAll(2, event.stderr);
      resume = event.resume;
    };
    const outcome = await exchange<typeof TMUX>(socket, { method: 'tmux', params }, { onEvent });
    // The exit closes the link sooner than Node would.
    if (!('result' in outcome) || outcome.result.attach) socket.destroy();
    if ('result' in outcome) {
      const { stdout, stderr, status = 0, attach } = outcome.result;
      writeAll(1, stdout);
      writeAll(2, stderr);
      return attach ? (await slowPaths()).becomeMux(path, attach) : status;
    }
    const { failure, mayHaveRun } = outcome;
    const isPassing = hasTrait(failure, 'routine') || (hasCode(failure, 'stopped') && !mayHaveRun);
    if (resume && isPassing) {
      params.args = resume;
      deadline = Date.now() + RETRY_MS;
    } else if (mayHaveRun && isPassing) {
      throw tmuxFailure('server exited unexpectedly; the command may have run, so it was not sent again');
    } else if (hasCode(failure, 'stopped') && mayHaveRun) throw tmuxFailure('server exited');
    else if (Date.now() > deadline || !(isPassing || hasCode(failure, 'old_daemon'))) throw failure;
    else if (!isPassing) await (await slowPaths()).upgradeDaemon(path);
  }
}

async function run(): Promise<number> {
  const flags = parseGlobalFlags(process.argv.slice(2));
  if (flags.version) {
    writeAll(1, `tmux ${TMUX_VERSION}\n`);
    return 0;
  }
  const socket = () => chooseSocket(flags.sock);
  if (flags.shellCommand !== undefined)
    flags.args = ['--with', process.env.SHELL || '/bin/sh', '-c', flags.shellCommand];
  if (flags.args[0]?.startsWith('--')) return (await slowPaths()).runOwnForm(flags.args, socket);
  return runCommands(await socket(), { ...flags, args: flags.args.length > 0 ? flags.args : ['new-session'] });
}

/** tmux prints an error with no name before it, and tools match how the line begins. */
function fail(error: unknown): never {
  writeAll(2, `${messageOf(error).split('\n').map(stripControls).join('\n')}\n`);
  process.exit(1);
}

run().then((status) => process.exit(status), fail);
