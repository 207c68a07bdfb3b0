// A session's screen and history on disk: a checkpoint of its terminal model, and the output that has followed it.
//
//     "mux-output 1\n" | checkpoint | output | output | ...          each frame: length u32, then that much gzip
//
// Appending output needs no emulator and writes little, so a checkpoint is made only when replaying would cost more.
// A checkpoint begins a new file. gzip's checksum finds a torn or damaged frame, and reading stops there.
import { constants } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import * as zlib from 'node:zlib';
import { generationsOf } from '../../machine/session-records';
import { concat, NO_BYTES } from '../../protocol/bytes';
import { check, pack, unpack } from '../../protocol/codec';
import { ignoringErrors } from '../../protocol/failure';
import { SavedModel } from '../../terminal/saved';
import { replaceFile, writeAndSync } from './files';

const HEADER = Buffer.from('mux-output 1\n');
const LENGTH_SIZE = 4;

const [gzip, gunzip] = [promisify(zlib.gzip), promisify(zlib.gunzip)];

export interface SavedOutput {
  checkpoint: SavedModel;
  /** The log from the checkpoint's offset on. */
  output: Uint8Array;
}

async function frame(bytes: Uint8Array, level: number): Promise<Buffer> {
  const body = await gzip(bytes, { level, chunkSize: 256 * 1024 });
  const length = Buffer.alloc(LENGTH_SIZE);
  length.writeUInt32LE(body.length);
  return Buffer.concat([length, body]);
}

/** Resolves with the size of the checkpoint. */
export async function writeOutput(path: string, { checkpoint, output }: SavedOutput): Promise<number> {
  // An unfinished sequence is left out, since the log will have all of it once it is finished.
  const reader = { inside: 'text', string: NO_BYTES, held: NO_BYTES };
  // Its history is compressed already.
  const first = await frame(Buffer.from(pack({ ...checkpoint, reader })), 0);
  await replaceFile(path, Buffer.concat([HEADER, first, output.length > 0 ? await frame(output, 1) : NO_BYTES]));
  return first.length;
}

/** Fails where the file has gone. */
export async function appendOutput(path: string, output: Uint8Array): Promise<void> {
  await writeAndSync(path, constants.O_WRONLY | constants.O_APPEND, await frame(output, 1));
}

/** The frames up to the first that is damaged. */
async function readFrames(path: string): Promise<Uint8Array[]> {
  const file = await readFile(path).catch(() => Buffer.alloc(0));
  const frames: Uint8Array[] = [];
  if (!file.subarray(0, HEADER.length).equals(HEADER)) return frames;
  for (let at = HEADER.length + LENGTH_SIZE; at < file.length; ) {
    const end = at + file.readUInt32LE(at - LENGTH_SIZE);
    const bytes = await gunzip(file.subarray(at, end), { chunkSize: 256 * 1024 }).catch(() => undefined);
    if (!bytes?.length) break;
    frames.push(bytes);
    at = end + LENGTH_SIZE;
  }
  return frames;
}

/** Undefined where no generation has a whole checkpoint. */
export async function readOutput(path: string): Promise<SavedOutput | undefined> {
  for (const generation of generationsOf(path)) {
    const [first, ...rest] = await readFrames(generation);
    const checkpoint = first && ignoringErrors(() => check(SavedModel, unpack(first, generation), generation));
    if (checkpoint) return { checkpoint, output: concat(rest) };
  }
  return undefined;
}
