// A pipe over Node streams.
import type { Readable, Writable } from 'node:stream';
import type { Pipe } from '../protocol/link/pipe';
import { within } from '../protocol/wait';
import { readDirectly, writeDirectly } from './direct-io';

/** How long a close waits for a peer that is not reading. */
export const CLOSE_WAIT_MS = 1000;

/** How long unsent data is still offered after a close, while this process lives. The peer may only be suspended. */
export const LINGER_MS = 30_000;

/** Node destroys a socket whose write fails, and with it the unread last bytes from a peer that has closed. */
function outliveFailedWrites(socket: Writable, onError: (error: Error) => void): void {
  const { _write, _writev } = socket;
  const sparing = (done: () => void) => (error?: Error | null) => {
    if (error) onError(error);
    done();
  };
  socket._write = (bytes, encoding, done) => _write.call(socket, bytes, encoding, sparing(done));
  if (_writev) socket._writev = (chunks, done) => _writev.call(socket, chunks, sparing(done));
}

/** For a socket, pass it as both arguments. `input` must not be flowing yet. */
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
  const note = (error: Error) => {
    failure ??= error;
  };
  output.on('error', note);
  if (Object.is(input, output)) outliveFailedWrites(output, note);

  return {
    read(reader) {
      tell = () => {
        destroy();
        reader.close(failure);
      };
      readDirectly(input, (bytes) => tell && reader.data(bytes));
      input.resume();
      if (ended) queueMicrotask(() => tell?.());
    },
    write(bytes) {
      if (output.writable) writeDirectly(output, bytes);
    },
    writev(pieces, onWritten) {
      if (!output.writable) return;
      output.cork();
      for (const piece of pieces) output.write(piece, piece === pieces.at(-1) ? onWritten : undefined);
      output.uncork();
    },
    get queued() {
      return output.writableLength;
    },
    async close() {
      tell = undefined;
      if (output.writable) await within(CLOSE_WAIT_MS, new Promise((resolve) => output.end(resolve)));
      // Closing a socket with unread input resets it, and the peer could lose our last bytes. So let it close first.
      input.resume();
      if (ended) destroy();
      else input.on('end', destroy);
      setTimeout(destroy, output.writableLength > 0 ? LINGER_MS : CLOSE_WAIT_MS).unref();
    },
    destroy,
  };
}
