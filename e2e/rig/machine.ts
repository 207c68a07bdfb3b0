// One user's machine: a home, a runtime folder and a PATH of its own, and no ssh-agent.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { constants, userInfo } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { bin as programs } from '../../package.json';
import type { Status } from '../../protocol/requests';
import type { SessionInfo } from '../../protocol/session';
import type { Scheme } from '../../protocol/target';
import { shellQuote } from '../../protocol/text';
import { BEGIN_UPDATE } from '../../terminal/paint/first-snapshot';
import { systemPath } from './need';
import { freePort } from './network/sockets';
import type { Site } from './site';
import { PROMPT, Term, type TermOptions } from './terminal/term';
import { PATIENCE_MS, until } from './wait';

/** Tests and the benchmark run from the top of the checkout. */
export const CHECKOUT = process.cwd();

/** An undefined value unsets the variable. */
export type Env = Record<string, string | undefined>;

export interface MachineOptions {
  /** The folder of the built programs, by default this checkout's `dist`. With false, mux is not installed. */
  build?: string | false;
}

export interface StartOptions {
  env?: Env;
  /** By default the world's folder. */
  cwd?: string;
}

export interface RunOptions extends StartOptions {
  stdin?: string | Uint8Array;
  timeoutMs?: number;
}

export interface Outcome {
  /** 128 + n for a signal. */
  status: number;
  stdout: string;
  stderr: string;
}

export interface Listener {
  url: string;
  port: number;
  key: string;
  /** Lets a client in. */
  env: { MUX_KEY: string };
}

export class Machine {
  readonly home: string;
  readonly bin: string;
  readonly runtime: string;
  /** The default daemon's socket. */
  readonly socket: string;
  /** What every program starts with. A test may change it. */
  readonly env: Record<string, string>;

  constructor(
    readonly site: Site,
    readonly name: string,
    { build = join(CHECKOUT, 'dist') }: MachineOptions = {},
  ) {
    this.home = join(site.dir, name);
    this.bin = join(site.dir, `${name}-bin`);
    this.runtime = join(site.dir, `${name}-run`);
    this.socket = join(this.runtime, 'default.sock');
    mkdirSync(this.home);
    mkdirSync(this.bin);
    for (const program of Object.keys(programs)) {
      if (build) symlinkSync(resolve(build, `${program}.js`), join(this.bin, program));
    }
    const withoutMux = systemPath().filter((folder) => !existsSync(join(folder, 'muxd')));
    const PATH = [this.bin, site.tools, ...withoutMux].join(':');
    const PS1 = `${PROMPT} `;
    this.env = {
      HOME: this.home,
      USER: userInfo().username,
      SHELL: '/bin/sh',
      TERM: 'xterm-256color',
      LANG: 'C.UTF-8',
      PATH,
      PS1,
      MUX_RUNTIME_DIR: this.runtime,
      ...site.env,
    };
    // A login shell gets both of these anew from /etc/profile.
    writeFileSync(join(this.home, '.profile'), `PATH=${shellQuote(PATH)}\nPS1=${shellQuote(PS1)}\n`);
  }

  /** Writes a file, by default under the home folder, and returns its path. */
  write(path: string, content: string | Uint8Array, mode = 0o600): string {
    const file = resolve(this.home, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { mode });
    return file;
  }

  /** Replaces this machine's settings file, and returns its path. */
  writeSettings(text: string): string {
    return this.write('.config/mux/settings.yaml', text);
  }

  /** Starts a program on pipes, with no controlling terminal. */
  start([file = '', ...args]: readonly string[], options: StartOptions = {}): ChildProcessWithoutNullStreams {
    const { env, cwd = this.site.dir } = options;
    const child = spawn(file, args, { env: this.environment(env), cwd, detached: true });
    if (child.pid) this.site.own(child.pid);
    child.stdin.on('error', () => {});
    return child;
  }

  run(argv: readonly string[], options: RunOptions = {}): Promise<Outcome> {
    const child = this.start(argv, options);
    const printed = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream].setEncoding('utf8').on('data', (text) => {
        printed[stream] += text;
      });
    }
    child.stdin.end(options.stdin);
    return new Promise((done, fail) => {
      const overdue = () => fail(new Error(`\`${argv.join(' ')}\` did not finish: ${JSON.stringify(printed)}`));
      const timer = setTimeout(overdue, options.timeoutMs ?? PATIENCE_MS);
      child.on('error', fail).on('close', (code, signal) => {
        clearTimeout(timer);
        done({ status: signal ? 128 + constants.signals[signal] : Number(code), ...printed });
      });
    });
  }

  /** The stdout of a program that must succeed. */
  async ok(argv: readonly string[], options?: RunOptions): Promise<string> {
    const { status, stdout, stderr } = await this.run(argv, options);
    if (status !== 0) throw new Error(`\`${argv.join(' ')}\` exited ${status}: ${stderr || stdout}`);
    return stdout;
  }

  async json<Value>(argv: readonly string[], options?: RunOptions): Promise<Value> {
    return JSON.parse(await this.ok(argv, options));
  }

  status(options?: RunOptions): Promise<Status> {
    return this.json(['muxd', 'status', '--json'], options);
  }

  /** The session with this name, or the only one. */
  async session(name?: string, options?: RunOptions): Promise<SessionInfo> {
    const { sessions } = await this.status(options);
    const [found, another] = sessions.filter((session) => name === undefined || session.name === name);
    if (!found || another) throw new Error(`wanted ${name ?? 'one session'} in [${sessions.map((each) => each.name)}]`);
    return found;
  }

  term(argv: readonly string[], options: StartOptions & TermOptions = {}): Term {
    return new Term(this.site, argv, this.environment(options.env), options.cwd ?? this.site.dir, options);
  }

  /** Runs `mux` on a new terminal, and waits until it shows the shell's prompt and has attached. */
  async attach(args: readonly string[] = [], options?: StartOptions & TermOptions): Promise<Term> {
    const term = this.term(['mux', ...args], options);
    await term.expect(PROMPT);
    // An early snapshot is the client's first output, and the client sets the title once its link is up.
    if (term.output.startsWith(BEGIN_UPDATE)) await until(() => term.output.includes('\x1b]2;local#'), 'the attach');
    return term;
  }

  /** Has this machine's daemon listen on a free loopback port. */
  async listen(scheme: Scheme, flags: readonly string[] = [], options?: RunOptions): Promise<Listener> {
    const port = await freePort();
    const url = `${scheme}://127.0.0.1:${port}`;
    const key = (await this.ok(['muxd', 'listen', ...flags, url], options)).trim();
    return { url, port, key, env: { MUX_KEY: key } };
  }

  private environment(changes: Env = {}): Record<string, string> {
    const entries = Object.entries({ ...this.env, ...changes });
    return Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== undefined));
  }
}
