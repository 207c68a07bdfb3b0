// The daemon's entry to tmux's commands. The rest of this folder is loaded when the first one comes.
//
//     runner.ts    runs a command line, and the hooks
//     commands/    one record for each command
//     call.ts      what a command is given: its flags, its targets, its caller and formats
//     model/       the daemon's workspaces, windows and sessions as tmux's sessions, windows and panes
import type { Origin } from '../../protocol/inheritance';
import type { Responder } from '../../protocol/link/responder';
import { TMUX } from '../../protocol/tmux/request';
import type { Services } from '../services';
import type { Newcomer, TmuxVariables } from '../session/factory';
import type { DaemonControl } from './model/server';
import type { Runner } from './runner';
import type { SavedTmux, TmuxState } from './state';

/** The newest paste buffers that are handed to the next daemon. The journal is rewritten with them at each change. */
export const SAVED_BUFFERS_MAX = 1024 * 1024;

export class TmuxHost {
  private state: TmuxState | undefined;
  private runner: Promise<Runner> | undefined;

  constructor(
    private readonly services: Services,
    private readonly daemon: DaemonControl,
    saved?: SavedTmux,
  ) {
    this.state = saved?.tmux;
  }

  /** Call it before a daemon that takes over begins to serve, so that hooks and `remain-on-exit` miss nothing. */
  async resume(): Promise<void> {
    if (this.state) await this.load();
  }

  save(): SavedTmux {
    let total = 0;
    const fits = ({ data }: { data: Uint8Array }) => {
      total += data.length;
      return total <= SAVED_BUFFERS_MAX;
    };
    return { tmux: this.state && { ...this.state, buffers: this.state.buffers.filter(fits) } };
  }

  serve(responder: Responder, origin: Origin): void {
    responder.serve(TMUX, async (params, request) => {
      const release = this.services.lifecycle.hold();
      return (await this.load()).answer(params, origin, request).finally(release);
    });
  }

  async variablesFor(newcomer: Newcomer): Promise<TmuxVariables> {
    const [{ server }, { variablesFor }] = await Promise.all([this.load(), import('./model/newcomer')]);
    return variablesFor(server, newcomer);
  }

  private load(): Promise<Runner> {
    this.runner ??= import('./runner').then(({ Runner }) => {
      const runner = new Runner(this.services, this.daemon, this.state);
      this.state = runner.server.state;
      return runner;
    });
    return this.runner;
  }
}
