// Writes and reads the records of a transfer; see protocol/channels/transfer.ts.
import type * as v from 'valibot';
import { type ArchiveRecord, RECORD_MAX, type ReceiverRecord } from '../../protocol/channels/transfer';
import { check } from '../../protocol/link/check';
import { malformed } from '../../protocol/link/frame';
import { pack, unpack } from '../../protocol/link/msgpack';

const LENGTH_SIZE = 4;

/** Resolves with at least one byte and at most `most`, in pieces. */
export type ReadSome = (most: number) => Promise<Uint8Array[]>;

export function encodeRecord(record: ArchiveRecord | ReceiverRecord): Buffer {
  const body = pack(record);
  const whole = Buffer.concat([Buffer.alloc(LENGTH_SIZE), body]);
  whole.writeUInt32LE(body.length);
  return whole;
}

async function readExactly(read: ReadSome, length: number): Promise<Buffer> {
  const whole = Buffer.alloc(length);
  for (let at = 0; at < length; ) {
    for (const piece of await read(length - at)) {
      whole.set(piece, at);
      at += piece.length;
    }
  }
  return whole;
}

export async function readRecord<Schema extends v.GenericSchema>(read: ReadSome, schema: Schema) {
  const length = (await readExactly(read, LENGTH_SIZE)).readUInt32LE();
  if (length > RECORD_MAX) throw malformed(`a record of ${length} bytes`);
  return check(schema, unpack(await readExactly(read, length), 'a record'), 'a record');
}
