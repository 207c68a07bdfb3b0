// `muxd proxy`: joins this process's stdin and stdout, which ssh carries, to the daemon.
import { writeSync } from 'node:fs';
import type { Socket } from 'node:net';
import { startingAttributes } from '../../machine/processes/attributes';
import { socketPath } from '../../machine/socket';
import { concat } from '../../protocol/bytes';
import { asFailure } from '../../protocol/failure';
import type { Origin } from '../../protocol/inheritance';
import { encodeMessage } from '../../protocol/link/codec';
import { encodeFrame, FrameDecoder } from '../../protocol/link/frame';
import { problemOf } from '../../protocol/link/problem';
import { MESSAGES, RAW } from '../../protocol/messages';
import { lendStdio } from '../../transport/lent';
import { dialDaemon } from '../../transport/local';
import { OPEN_FILES, SET_ENV, START_IF_SAVED } from '../../transport/ssh/far-shell';
import { PROXY_MAGIC } from '../../transport/ssh/magic-line';

/**
 * Sends the daemon what sessions inherit from the login, and offers it the pipes. Resolves with whether this process has to relay. A
 * daemon that does not take them, or does not know of the offer, just answers the ping that follows it.
 */
function introduce(daemon: Socket, origin: Origin): Promise<boolean> {
  const proxy = encodeMessage('proxy', 0, { ...origin, lent: lendStdio() });
  daemon.write(concat([...proxy, encodeFrame(RAW.ping, 0)]));
  const decoder = new FrameDecoder();
  return new Promise((resolve) => {
    const read = (bytes: Buffer) => {
      decoder.push(bytes);
      for (let frame = decoder.next(); frame; frame = decoder.next()) {
        if (frame.type === MESSAGES.bye.type) writeSync(1, encodeFrame(frame.type, frame.id, frame.payload));
        if (frame.type !== RAW.borrowed && frame.type !== RAW.pong) continue;
        daemon.off('data', read);
        return resolve(frame.type === RAW.pong);
      }
    };
    daemon.on('data', read).on('close', () => resolve(false));
  });
}

function relay(daemon: Socket): void {
  process.stdout.on('error', () => process.exit(0));
  process.stdin.on('error', () => daemon.end());
  process.stdin.pipe(daemon);
  daemon.pipe(process.stdout, { end: false });
}

export async function runProxy(sock: string | undefined, { start }: { start: boolean }): Promise<void> {
  const ifSaved = START_IF_SAVED in process.env && 'saved';
  const attributes = startingAttributes(process.env[OPEN_FILES]);
  const setEnv = Object.fromEntries(new URLSearchParams(process.env[SET_ENV]));
  for (const name of [START_IF_SAVED, OPEN_FILES, SET_ENV]) delete process.env[name];
  const daemon = await Promise.resolve()
    .then(() => dialDaemon(socketPath(sock), { start: start || ifSaved }))
    .catch(asFailure);
  writeSync(1, PROXY_MAGIC);
  if (daemon instanceof Error) {
    // As a frame it reaches the client with its code, so that a redial can tell a dead daemon from a dead network.
    writeSync(1, concat(encodeMessage('bye', 0, problemOf(daemon))));
    return;
  }
  const closed = new Promise((resolve) => daemon.on('error', () => {}).on('close', resolve));
  const relaying = await introduce(daemon, { env: process.env as Origin['env'], attributes, setEnv });
  if (relaying) relay(daemon);
  await closed;
  if (relaying) await new Promise((resolve) => process.stdout.write('', resolve));
}
