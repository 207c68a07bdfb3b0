// `muxd proxy`: joins this process's stdin and stdout, which ssh carries, to the daemon's socket.
import { writeSync } from 'node:fs';
import { socketPath } from '../machine/socket';
import { concat } from '../protocol/bytes';
import { encodeMessage, problemOf } from '../protocol/codec';
import { asFailure } from '../protocol/failure';
import { dialDaemon } from '../transport/local';
import { PROXY_MAGIC } from '../transport/ssh/magic';

export async function runProxy(sock: string | undefined, { start }: { start: boolean }): Promise<void> {
  const daemon = await Promise.resolve()
    .then(() => dialDaemon(socketPath(sock), { start }))
    .catch(asFailure);
  writeSync(1, PROXY_MAGIC);
  if (daemon instanceof Error) {
    // As a frame it reaches the client with its code, so that a redial can tell a dead daemon from a dead network.
    writeSync(1, concat(encodeMessage('bye', 0, problemOf(daemon))));
    return;
  }
  daemon.write(concat(encodeMessage('proxy', 0, { env: process.env as Record<string, string> })));
  await new Promise<void>((resolve) => {
    const finish = () => process.stdout.write('', () => resolve());
    // A write fails once the daemon has closed, but its last frames may still be unread.
    daemon.on('error', () => {}).on('close', finish);
    process.stdout.on('error', () => resolve());
    process.stdin.on('error', () => daemon.end());
    process.stdin.pipe(daemon);
    daemon.pipe(process.stdout, { end: false });
  });
}
