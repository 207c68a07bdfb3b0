// A program inside tmux: a terminal that shares no code with mux, to judge what mux draws.
import { shellQuote } from '../../../protocol/text';
import type { Machine, StartOptions } from '../machine';
import { need } from '../need';
import { until } from '../wait';
import { asPattern } from './transcript';

const CONFIG = [
  'set -g status off',
  'set -g history-limit 50000',
  'set -g remain-on-exit on',
  'set -g default-terminal xterm-256color',
  'set -s escape-time 0',
];

export interface CaptureOptions {
  history?: boolean;
  /** With SGR sequences. */
  ansi?: boolean;
}

export class Screen {
  private readonly socket: string;

  private constructor(private readonly machine: Machine) {
    this.socket = machine.site.freshPath('tmux');
  }

  static async start(
    machine: Machine,
    argv: readonly string[],
    { cols = 80, rows = 24, ...options }: StartOptions & { cols?: number; rows?: number } = {},
  ): Promise<Screen> {
    const screen = new Screen(machine);
    const config = machine.write(`${screen.socket}.conf`, `${CONFIG.join('\n')}\n`);
    const command = `exec env -u TMUX -u TMUX_PANE ${argv.map(shellQuote).join(' ')}`;
    await screen.tmux(['-f', config, 'new-session', '-d', '-x', `${cols}`, '-y', `${rows}`, command], options);
    return screen;
  }

  tmux(args: readonly string[], options?: StartOptions): Promise<string> {
    return this.machine.ok([need('tmux'), '-u', '-S', this.socket, ...args], options);
  }

  /** Keys by tmux's names, such as `C-c` or `Up`. */
  async keys(...keys: string[]): Promise<void> {
    await this.tmux(['send-keys', ...keys]);
  }

  /** Types a line and Enter. */
  type(line: string): Promise<void> {
    return this.keys('-l', '--', `${line}\r`);
  }

  chord(key: string): Promise<void> {
    return this.keys('C-\\', key);
  }

  async resize(cols: number, rows: number): Promise<void> {
    await this.tmux(['resize-window', '-x', `${cols}`, '-y', `${rows}`]);
  }

  async text({ history, ansi }: CaptureOptions = {}): Promise<string> {
    return (
      await this.tmux(['capture-pane', '-p', ...(history ? ['-S', '-'] : []), ...(ansi ? ['-e'] : [])])
    ).trimEnd();
  }

  /** Expands a tmux format, such as `#{cursor_x}` or `#{alternate_on}`. */
  async ask(format: string): Promise<string> {
    return (await this.tmux(['display-message', '-p', format])).trim();
  }

  /** Waits until the screen shows the pattern. */
  waitFor(pattern: string | RegExp, timeoutMs?: number): Promise<RegExpExecArray> {
    const wanted = asPattern(pattern);
    let shown = '';
    const look = async () => {
      shown = await this.text();
      return wanted.exec(shown);
    };
    return until(look, () => `${wanted} on this screen:\n${shown}`, timeoutMs);
  }
}
