// `mux-tmux --with`: runs one command with the stand-in for tmux first on its PATH.
import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { ensurePrivateFolder, runtimeFolder } from '../../machine/folders';
import { hasStandIn, linkStandIn, pathWithStandIn } from '../../machine/links/stand-in';
import { isShownIn } from '../../machine/processes/shown-in';
import { toText } from '../../protocol/bytes';
import { codeOf, Failure, hasTrait, messageOf } from '../../protocol/failure';
import { LOCAL } from '../../protocol/target';
import { tmuxFailure } from '../../protocol/tmux/failure';
import { TMUX } from '../../protocol/tmux/request';
import { withClient } from '../core/connect';

/** Outside a session there are none. A tool that saw TMUX there would try to switch a client instead of attaching. */
async function paneVariables(sock: string): Promise<{ TMUX?: string; TMUX_PANE?: string }> {
  const { MUX_SESSION, MUX_SOCK, TMUX_PANE } = process.env;
  if (!MUX_SESSION || MUX_SOCK !== sock || TMUX_PANE) return {};
  let printed = '';
  const collect = ({ stdout = '' }: { stdout?: string | Uint8Array }) => {
    printed += typeof stdout === 'string' ? stdout : toText(stdout);
  };
  const params = {
    args: ['display-message', '-p', '#{pid} #{session_id} #{pane_id} #{pane_pid}'],
    env: { MUX_SESSION, MUX_SOCK },
  };
  await withClient({ target: LOCAL, sock }, (client) => client.call(TMUX, params, { onEvent: collect })).then(
    collect,
    (error) => hasTrait(error, 'noDaemon') || Promise.reject(error),
  );
  const [, pid, workspace, pane, leader] = /^(\d+) \$(\d+) (%\d+) (\d+)$/m.exec(printed) ?? [];
  return pane && isShownIn(Number(leader)) ? { TMUX: `${sock},${pid},${workspace}`, TMUX_PANE: pane } : {};
}

/** Resolves to the command's exit status. */
export async function runWithStandIn(sock: string, [file = '', ...args]: string[]): Promise<number> {
  ensurePrivateFolder(runtimeFolder());
  const PATH = pathWithStandIn(process.env.PATH, linkStandIn(runtimeFolder()));
  const env = { ...process.env, ...(await paneVariables(sock)), PATH, MUX_SOCK: sock, TMUX_TMPDIR: undefined };
  const child = spawn(file, args, { env, stdio: 'inherit' });
  // The terminal sends the first two to the command as well.
  for (const signal of ['SIGINT', 'SIGQUIT'] as const) process.on(signal, () => {});
  for (const signal of ['SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
  return new Promise((resolve, reject) => {
    child.on('exit', (status, signal) => resolve(status ?? 128 + constants.signals[signal as NodeJS.Signals]));
    child.on('error', (error) => {
      const isMissing = codeOf(error) === 'ENOENT';
      const summary = isMissing ? `${file}: command not found` : `cannot run ${file} (${messageOf(error)})`;
      reject(new Failure('spawn_failed', summary, 'check its name and its mode', isMissing ? 127 : 126));
    });
  });
}

/**
 * A tool that was given the stand-in, and has then set TMUX_TMPDIR with no TMUX, believes that it has a server of its own.
 * But TMUX_TMPDIR chooses no daemon, so its `kill-server` would end the user's sessions.
 */
export function refuseIfIsolated(): void {
  const { env } = process;
  if (env.TMUX_TMPDIR && !env.TMUX && hasStandIn(env.PATH))
    throw tmuxFailure(
      "TMUX_TMPDIR gives no server of its own in mux, so this would end the user's sessions; use -L NAME",
    );
}
