// Begins a link: sends the client's hello and waits for the daemon's.

import { ChannelTable } from '../../../protocol/channels/table';
import { asFailure, Failure } from '../../../protocol/failure';
import { Caller } from '../../../protocol/link/caller';
import type { Link } from '../../../protocol/link/link';
import { type Draft, type Hello, PROTOCOL_FIELDS } from '../../../protocol/messages';
import { timeLimit } from '../../../protocol/wait';
import { HELLO_MS, noAnswer } from './hello-limit';

/** A link whose daemon may be yet to answer. */
export interface Opening {
  link: Link;
  caller: Caller;
  channels: ChannelTable;
  /** Set once it has answered. */
  daemon?: Hello;
  /** unix, ssh, ws, wss or quic. It changes when the link moves. */
  transport: string;
}

/** A link whose daemon has answered. */
export interface Connection extends Opening {
  daemon: Hello;
}

export interface HandshakeOptions extends Partial<Omit<Draft<'hello'>, 'ahead'>> {
  transport: string;
  /** Names the daemon in messages. */
  where: string;
  signal?: AbortSignal;
  /**
   * `onOpening` sends frames right behind the hello. Their answers follow the daemon's hello, so the link is paused
   * there until the caller resumes it. `loggedIn` is for a link whose login is still under way.
   */
  ahead?: { loggedIn?: Promise<void>; onOpening?(opening: Opening): void };
}

export async function handshake(link: Link, options: HandshakeOptions): Promise<Connection> {
  const { transport, where, signal, ahead, ...hello } = options;
  const opening = { link, caller: new Caller(link), channels: new ChannelTable(link, 'client'), transport };
  const answer = new Promise<Hello | Failure>((resolve) => {
    link.onClose(resolve);
    link.handle({
      hello: (_, daemon) => {
        if (ahead) link.pause();
        resolve(daemon);
      },
    });
  });
  if (hello.largeFrames) link.acceptLargeFrames();
  link.send('hello', 0, { version: '', ...PROTOCOL_FIELDS, ...hello, ahead: ahead && true });
  if (ahead) {
    ahead.onOpening?.(opening);
    await ahead.loggedIn?.catch((error) => {
      link.destroy(asFailure(error));
      throw error;
    });
  }
  const daemon = await answer.finally(timeLimit(HELLO_MS, signal, () => link.destroy(noAnswer(where))));
  if (!(daemon instanceof Failure)) return Object.assign(opening, { daemon });
  if (daemon.code !== 'lost') throw daemon;
  const summary = `the daemon at ${where} hung up (${daemon.message})`;
  throw new Failure('lost', summary, ['try again, or see ', ['muxd', 'log']]);
}
