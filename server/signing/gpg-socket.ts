// Takes the place of gpg-agent on the host, at the one socket that gpg uses for all of a user's sessions.
//
// The daemon binds that path when a client first offers gpg, and keeps it until it exits. It never takes the path from
// an agent that holds secret keys or that is forwarded, and it gives the path up once the host has a secret key.
import { mkdirSync, statSync } from 'node:fs';
import type { Socket } from 'node:net';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import * as v from 'valibot';
import { listFolder } from '../../machine/files';
import { AssuanClient, gpgPaths, runGpg } from '../../machine/gpg';
import { Failure, ignoringErrors } from '../../protocol/failure';
import { dictionary } from '../../protocol/fields';
import { pause, within } from '../../protocol/wait';
import { dialUnix, isNobodyThere, UnixListener } from '../../transport/unix';

/** How long an agent has to say what it holds. A forwarded one needs a few round trips. */
const PROBE_MS = 5000;

/** How long an agent that was told to stop may keep listening. */
const STOP_MS = 1000;

/** Where gpg's files are, and the variables that lead gpg there. */
export const GpgHome = v.object({ home: v.string(), socket: v.string(), env: dictionary });
export type GpgHome = v.InferOutput<typeof GpgHome>;

export async function findGpgHome(login: Record<string, string>): Promise<GpgHome> {
  const env = Object.fromEntries(Object.entries(login).filter(([name]) => /^(PATH|HOME|GNUPGHOME)$/.test(name)));
  const { home, socket } = await gpgPaths(env);
  return { home, socket, env };
}

const leftAlone = (why: string, advice: string) =>
  new Failure('exists', `${why}, so mux leaves its agent alone`, advice);

const hasOwnKeys = (where: string) =>
  leftAlone(`the host has secret keys of its own in ${where}`, 'sign with those, or move them away');

/** An agent that is not running holds its keys too, since gpg starts it on demand. gpg 2 imports an old secring.gpg. */
function checkNoKeyFiles({ home }: GpgHome): void {
  const hasOldKeys = ignoringErrors(() => statSync(join(home, 'secring.gpg')).size > 0);
  if (hasOldKeys || listFolder(join(home, 'private-keys-v1.d')).some((name) => name.endsWith('.key'))) {
    throw hasOwnKeys(home);
  }
}

/** Resolves with whether an agent with no keys listens at the path, and rejects if any other agent does. */
async function probe({ socket: path }: GpgHome): Promise<boolean> {
  const socket = await dialUnix(path).catch((error) => (isNobodyThere(error) ? undefined : Promise.reject(error)));
  if (!socket) return false;
  const agent = new AssuanClient(socket);
  const inspect = async () => {
    await agent.reply();
    if (await agent.isRestricted()) throw leftAlone(`something else forwards gpg to ${path}`, 'end that forward');
    const { text, outcome } = await agent.ask('KEYINFO --list');
    if (outcome !== 'OK' || /^S KEYINFO /m.test(text)) throw hasOwnKeys(`the agent at ${path}`);
    return true;
  };
  const empty = await within(PROBE_MS, inspect()).finally(() => socket.destroy());
  if (!empty) throw leftAlone(`gpg's socket ${path} does not answer`, 'run `gpgconf --kill gpg-agent` there');
  return true;
}

export class GpgSocket {
  /** Where the daemon listens, or last tried to. */
  place: GpgHome | undefined;
  private listener: UnixListener | undefined;
  private readonly queue = pLimit(1);

  constructor(
    private readonly accept: (socket: Socket, place: GpgHome) => void,
    private readonly onError: (error: Error) => void,
  ) {}

  get bound(): boolean {
    return this.listener?.bound ?? false;
  }

  /** Rejects with the reason why `claim` would. */
  async check(place: GpgHome): Promise<void> {
    checkNoKeyFiles(place);
    if (!this.holds(place)) await probe(place);
  }

  /** `inherited`: the daemon that is handing over listens there, so there is no agent to ask. */
  claim(place: GpgHome, { inherited = false } = {}): Promise<void> {
    return this.queue(async () => {
      this.place = place;
      try {
        checkNoKeyFiles(place);
        if (this.holds(place)) return;
        if (!inherited && (await probe(place))) await stopAgent(place);
        for (const folder of [place.home, dirname(place.socket)]) mkdirSync(folder, { recursive: true, mode: 0o700 });
        this.release();
        const accept = (socket: Socket) => this.accept(socket, place);
        this.listener = new UnixListener(place.socket, { pauseOnConnect: true }, accept, this.onError);
        await this.listener.bind();
      } catch (error) {
        this.release();
        throw error;
      }
    });
  }

  get busy(): boolean {
    return this.queue.activeCount > 0;
  }

  release(): void {
    this.listener?.close();
    this.listener = undefined;
  }

  private holds({ socket }: GpgHome): boolean {
    return this.bound && this.listener?.path === socket;
  }
}

/** Any gpg command may have started an agent with no keys. As it exits it unlinks the path, so wait for that. */
async function stopAgent({ socket, env }: GpgHome): Promise<void> {
  await runGpg(['gpgconf', '--kill', 'gpg-agent'], { env });
  const deadline = performance.now() + STOP_MS;
  const exists = () => statSync(socket, { throwIfNoEntry: false });
  // Under systemd the socket outlives the agent, and a dial would start it again.
  while (exists() && performance.now() < deadline) await pause(20);
}
