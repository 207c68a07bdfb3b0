// A pipe over Node streams.
import type { Readable, Writable } from 'node:stream';
import type { Pipe } from '../protocol/pipe';

/** How long a close waits for a peer that is not reading. */
export const CLOSE_WAIT_MS = 1000;

/** For a socket, give it as both. `input` must not be flowing yet. */
export function streamPipe(input: Readable, output: Writable): Pipe {
  let ended = false;
  let failure: Error | undefined;
  let tell: (() => void) | undefined;
  const destroy = () => {
    tell = undefined;
    input.destroy();
    output.destroy();
  };
  const end = (error?: Error) => {
    ended = true;
    failure ??= error;
    tell?.();
  };
  input
    .on('error', end)
    .on('end', end)
    .on('close', () => end());
  output.on('error', (error) => {
    failure ??= error;
  });

  return {
    read(reader) {
      tell = () => {
        destroy();
        reader.close(failure);
      };
      input.on('data', (bytes: Buffer) => tell && reader.data(bytes)).resume();
      if (ended) queueMicrotask(() => tell?.());
    },
    write(bytes) {
      if (output.writable) output.write(bytes);
    },
    get queued() {
      return output.writableLength;
    },
    async close() {
      tell = undefined;
      if (output.writable) {
        await new Promise<void>((resolve) => {
          const timer = setTimeout(resolve, CLOSE_WAIT_MS);
          output.end(() => resolve(clearTimeout(timer)));
        });
      }
      // Closing a socket with unread input resets it, and the peer could lose our last words. So let it close first.
      input.resume();
      if (ended) destroy();
      else input.on('end', destroy);
      setTimeout(destroy, CLOSE_WAIT_MS).unref();
    },
    destroy,
  };
}
