// Reads and writes a socket, a pipe or a terminal without going through Node's stream code. An echo is read and written three
// times, and that code would add a tenth to its time. The stream still reports its end and its errors, pauses, and queues writes.
import { writeSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import { toBytes } from '../protocol/bytes';
import { ignoringErrors } from '../protocol/failure';

/** A longer write is more likely to find no room, which costs an exception. */
export const DIRECT_WRITE_MAX = 4096;

/** Every stream reads into this. Node would allocate as much for each read. */
const scratch = new Uint8Array(64 * 1024);

interface Handle {
  fd: number;
  useUserBuffer(buffer: Uint8Array): void;
}

/** Undefined for a stream that is closed or has no descriptor, and for TLS, whose descriptor carries other bytes. */
function handleOf(stream: Readable | Writable): Handle | undefined {
  return 'encrypted' in stream ? undefined : ((stream as { _handle?: Handle | null })._handle ?? undefined);
}

/** As `stream.on('data', onData)`, for the stream's only reader from now on. */
export function readDirectly(stream: Readable, onData: (bytes: Uint8Array) => void): void {
  // What the stream has already buffered comes as events, before the next read.
  stream.on('data', onData);
  // These fields hold the `onread` option of a socket, which Node takes only for a socket that the caller constructs.
  const fields = Object.getOwnPropertySymbols(stream);
  const [buffer, callback] = ['kBuffer', 'kBufferCb'].map((name) => fields.find((each) => each.description === name));
  const handle = handleOf(stream);
  if (!handle || !buffer || !callback) return;
  const onRead = (length: number) => void onData(scratch.slice(0, length));
  Object.assign(stream, { [buffer]: scratch, [callback]: onRead });
  handle.useUserBuffer(scratch);
}

/** As `stream.write`, except that `onDequeued` is called only if some of the data had to go through the stream's queue. */
export function writeDirectly(stream: Writable, data: Uint8Array | string, onDequeued?: () => void): void {
  const handle = data.length <= DIRECT_WRITE_MAX && stream.writableLength === 0 ? handleOf(stream) : undefined;
  if (!handle) return void stream.write(data, onDequeued);
  const bytes = typeof data === 'string' ? toBytes(data) : data;
  // After a failure the stream tries again, and then waits for room or reports the error.
  const written = ignoringErrors(() => writeSync(handle.fd, bytes)) ?? 0;
  if (written < bytes.length) stream.write(bytes.subarray(written), onDequeued);
}
