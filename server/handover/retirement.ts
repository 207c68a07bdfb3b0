// What a daemon does after it has handed over. It is still its shells' parent, so it stays to relay their exit
// statuses, as a client of whichever daemon has the socket by then.
import { setTimeout as sleep } from 'node:timers/promises';
import { VERSION } from '../../machine/installation';
import { Caller } from '../../protocol/caller';
import { asFailure, codeOf, type Failure } from '../../protocol/failure';
import { Link } from '../../protocol/link';
import { EXITED, STOP } from '../../protocol/requests';
import { dialDaemon } from '../../transport/local';
import { streamPipe } from '../../transport/stream-pipe';

const RETRY_MS = 50;

/** After so many failures in a row the daemon is taken to be gone. An upgrade causes one or two. */
const TRIES_MAX = 200;

/** Runs `action` on a link to the daemon, again and again while upgrades or a busy daemon get in the way. */
async function withDaemon<Value>(socket: string, action: (link: Link) => Promise<Value>): Promise<Value> {
  for (let tries = 1; ; tries++) {
    let link: Link | undefined;
    try {
      const dial = await dialDaemon(socket, { start: false });
      link = new Link(streamPipe(dial, dial));
      link.send('hello', 0, { version: VERSION, features: [], label: 'an earlier daemon' });
      return await action(link);
    } catch (error) {
      if (codeOf(error) === 'upgrading') tries = 0;
      if (tries === TRIES_MAX || ['no_daemon', 'stopped'].includes(codeOf(error) ?? '')) throw error;
      await sleep(RETRY_MS);
    } finally {
      void link?.close();
    }
  }
}

export class Retirement {
  /** Resolves when every child's status has been relayed. */
  readonly relayed: Promise<void>;
  private finish = () => {};

  /** `children` are the ids of the sessions that this process started and that still ran at the handover. */
  constructor(
    private readonly socket: string,
    private readonly children: Set<string>,
  ) {
    this.relayed = new Promise((resolve) => {
      this.finish = resolve;
    });
    if (children.size === 0) this.finish();
  }

  async relay(id: string, status: number | null): Promise<void> {
    await withDaemon(this.socket, (link) => new Caller(link).call(EXITED, { id, status })).catch(() => {});
    this.children.delete(id);
    if (this.children.size === 0) this.finish();
  }

  /** Resolves, with the reason, when the last daemon in the line has ended. */
  outlast(): Promise<Failure> {
    const untilClosed = (link: Link) => new Promise<never>((_, reject) => link.onClose(reject));
    return withDaemon(this.socket, untilClosed).catch(asFailure);
  }

  async stopSuccessor(): Promise<void> {
    await withDaemon(this.socket, (link) => new Caller(link).call(STOP, {})).catch(() => {});
  }
}
