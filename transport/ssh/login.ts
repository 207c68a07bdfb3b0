// Logs in to a host with the user's ssh, and waits until a far command prints the magic line.
import { Failure } from '../../protocol/failure';
import type { Pipe } from '../../protocol/link/pipe';
import { formatSshHost, type SshHost, targetWords } from '../../protocol/target';
import type { Start } from '../find-daemon';
import { isListening } from '../unix';
import { mayBecomeMaster, sshArguments } from './arguments';
import { type Ask, type Askpass, openAskpass } from './askpass';
import { hostArguments, isOn, loginSettings, type SshSettings, terminalVariables } from './config';
import { endingFailure } from './failures';
import { muxdCommand } from './far-shell';
import { MagicLineScanner, NOISE_MAX, WRITABLE_LINE } from './magic-line';
import { SshProcess } from './process';

/** The time for a login while no question is open: long enough to approve an ssh key in the agent's own window. */
export const LOGIN_MAX_MS = 60_000;

/** A ControlMaster has logged in already, so if a login through it takes this long, its connection is dead. */
const MASTER_MAX_MS = 8000;

/** A login that finishes within this time shows none of its stderr. */
const QUIET_MS = 700;

/** Holds a line back for a moment, so that ssh's final error appears only once, in the failure. */
const SHOW_DELAY_MS = 50;

export interface LoginOptions {
  host: SshHost;
  /** The far muxd, where the user named one. */
  muxd?: string;
  /** Who answers ssh's questions: ssh's own terminal, nobody, or a function. */
  prompts: 'terminal' | 'none' | Ask;
  /** Gets each line of stderr from ssh or the login, if the login is slow. */
  onMessage?(line: string): void;
  /** The last link went silent, so a ControlMaster may be dead too and is not used. */
  fresh?: boolean;
  /** The socket to log in with, in place of the configured agent's. */
  identityAgent?: string;
  /** From `loginSettings`, where the caller has them already. */
  settings?: SshSettings;
  signal?: AbortSignal;
  /** Called when ssh has been started. */
  onStarted?(): void;
  /** Called when the far command may be sent its input, which is before it has printed the magic line. */
  onWritable?(write: (bytes: Uint8Array) => void): void;
}

export interface Login {
  pipe: Pipe;
  /** Explains why the pipe closed early. Resolves once ssh has exited. */
  failure(): Promise<Failure>;
}

class Stalled extends Failure {
  constructor(host: SshHost) {
    const advice = `check that \`ssh ${targetWords(host)} true\` works`;
    super('unreachable', `the login to ${formatSshHost(host)} timed out`, advice);
  }
}

/** One run of ssh, from its start to the magic line. */
class Attempt {
  private ssh: SshProcess | undefined;
  private askpass: Askpass | undefined;
  private openQuestions = 0;
  private over = false;
  private watchdog: NodeJS.Timeout | undefined;
  private showing: NodeJS.Timeout | undefined;
  private fail: (error: unknown) => void = () => {};

  constructor(
    private readonly options: LoginOptions,
    private readonly settings: SshSettings,
    /** The time limit. Undefined where ssh asks on the terminal, since then mux cannot tell a question from a hang. */
    private readonly limitMs: number | undefined,
  ) {}

  async run(command: string): Promise<Login> {
    const { prompts, signal } = this.options;
    const abort = () => this.fail(signal?.reason);
    const abandon = () => this.ssh?.abandon();
    signal?.addEventListener('abort', abort);
    process.on('exit', abandon);
    try {
      if (prompts !== 'terminal') this.askpass = await this.openAskpassHelper(prompts);
      signal?.throwIfAborted();
      return await new Promise((resolve, reject) => {
        this.fail = (error) => {
          // End ssh at once, because after a cancelled question it would go on to try an empty password.
          if (!this.over) this.ssh?.abandon();
          reject(error);
        };
        this.awaitMagic(this.start(command), resolve);
      });
    } finally {
      this.over = true;
      signal?.removeEventListener('abort', abort);
      process.off('exit', abandon);
      clearTimeout(this.watchdog);
      clearTimeout(this.showing);
      this.askpass?.close();
    }
  }

  private start(command: string): SshProcess {
    const { host, prompts, fresh = false, identityAgent } = this.options;
    const mode = { batch: prompts === 'none', fresh, identityAgent };
    // An ssh too old to report SessionType may also be too old to run its askpass without a DISPLAY.
    const display = this.askpass && !this.settings.has('sessiontype') ? { DISPLAY: 'none' } : {};
    const ssh = new SshProcess({
      args: [...sshArguments(this.settings, mode), ...hostArguments(host), command],
      env: { ...display, ...process.env, ...this.askpass?.env },
      detached: prompts !== 'terminal',
      master: mayBecomeMaster(this.settings, mode),
    });
    this.ssh = ssh;
    this.failureOf(ssh).then(this.fail, this.fail);
    const quietUntil = performance.now() + QUIET_MS;
    ssh.child.stderr?.on('data', () => {
      if (this.over) return;
      this.showing ??= setTimeout(() => this.show(), Math.max(SHOW_DELAY_MS, quietUntil - performance.now()));
    });
    this.watch();
    this.options.onStarted?.();
    return ssh;
  }

  private async failureOf(ssh: SshProcess): Promise<Failure> {
    const { host, muxd, prompts } = this.options;
    return endingFailure(await ssh.ended, { host, muxd, batch: prompts === 'none' });
  }

  private awaitMagic(ssh: SshProcess, resolve: (login: Login) => void): void {
    const { stdin, stdout } = ssh.child;
    const scanner = new MagicLineScanner();
    let writable: MagicLineScanner | undefined = new MagicLineScanner(WRITABLE_LINE);
    // This listener stays until the pipe is read. Without one, Node discards a child's unread output at its exit.
    const skip = () => {
      while (!this.over) {
        const bytes: Buffer | null = stdout.read();
        if (!bytes) return;
        if (writable?.take(bytes)) {
          writable = undefined;
          this.options.onWritable?.((input) => stdin.write(input));
        }
        const rest = scanner.take(bytes);
        if (rest) {
          this.over = true;
          stdout.unshift(rest);
          resolve({ pipe: ssh.pipe(() => stdout.off('readable', skip)), failure: () => this.failureOf(ssh.hold()) });
        } else if (scanner.seen - (writable ? 0 : WRITABLE_LINE.length) > NOISE_MAX) {
          const destination = formatSshHost(this.options.host);
          return this.fail(
            new Failure('host_failed', `the login to ${destination} prints without end`, 'check its scripts'),
          );
        }
      }
    };
    stdout?.on('readable', skip);
  }

  private show(): void {
    clearTimeout(this.showing);
    this.showing = undefined;
    for (const line of this.ssh?.stderr.takeUnshown() ?? []) this.options.onMessage?.(line);
  }

  /** Restarts the time limit, or suspends it while a person is being asked something. */
  private watch(): void {
    clearTimeout(this.watchdog);
    if (this.over || this.openQuestions > 0 || this.limitMs === undefined) return;
    this.watchdog = setTimeout(() => this.fail(new Stalled(this.options.host)), this.limitMs);
  }

  private waitForPerson(until: AbortSignal): void {
    this.openQuestions++;
    this.watch();
    this.show();
    until.addEventListener('abort', () => {
      this.openQuestions--;
      this.watch();
    });
  }

  /** The helper is needed even where nobody can answer, because BatchMode does not reach the ssh of a jump host. */
  private openAskpassHelper(prompts: 'none' | Ask): Promise<Askpass> {
    const { host, onMessage } = this.options;
    const [destination, words] = [formatSshHost(host), targetWords(host)];
    return openAskpass({
      notice: (text, signal) => {
        this.waitForPerson(signal);
        onMessage?.(text);
      },
      ask: async (prompt, options) => {
        this.waitForPerson(options.signal);
        const answer = prompts === 'none' ? undefined : await prompts(prompt, options).catch(() => undefined);
        if (answer !== undefined || options.signal.aborted) return answer;
        const [summary, advice] =
          prompts === 'none'
            ? [
                `ssh has a question on the way to ${destination}, and mux cannot ask it here`,
                `run \`ssh ${words}\` to see it`,
              ]
            : [`the login to ${destination} was cancelled`];
        this.fail(new Failure('denied', summary, advice));
        return undefined;
      },
    });
  }
}

export async function hasMaster(settings: SshSettings): Promise<boolean> {
  // A master that asks before it shares its connection is waiting for a person.
  if (!isOn(settings, 'controlpath') || settings.get('controlmaster')?.endsWith('ask')) return false;
  return isListening(settings.get('controlpath') ?? '');
}

/** `command` is for the login shell, and must print PROXY_MAGIC before it reads its stdin. */
export async function logIn(options: LoginOptions, command: string): Promise<Login> {
  const settings = options.settings ?? (await loginSettings(options.host));
  const limitMs = options.prompts === 'terminal' ? undefined : LOGIN_MAX_MS;
  if (options.fresh || !(await hasMaster(settings))) return new Attempt(options, settings, limitMs).run(command);
  try {
    return await new Attempt(options, settings, MASTER_MAX_MS).run(command);
  } catch (error) {
    if (!(error instanceof Stalled)) throw error;
    return new Attempt({ ...options, fresh: true }, settings, limitMs).run(command);
  }
}

export interface SshOptions extends LoginOptions {
  /** The far daemon's socket. */
  sock?: string;
  start: Start;
}

/** Resolves once the far muxd has printed the magic line. */
export async function dialSsh(options: SshOptions): Promise<Pipe> {
  const { muxd, sock, start } = options;
  const args = ['proxy', ...(sock ? ['--sock', sock] : []), ...(start === true ? [] : ['--no-start'])];
  const settings = options.settings ?? (await loginSettings(options.host));
  const command = muxdCommand(muxd, args, { startIfSaved: start === 'saved', setEnv: terminalVariables(settings) });
  return (await logIn({ ...options, settings }, command)).pipe;
}
