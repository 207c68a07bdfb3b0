// A session's screen and history on disk: a checkpoint of its terminal model, and the output that has followed it.
//
//     "mux-output 2 KEY\n" | checkpoint | output | output | ...          each frame: length u32, then that many bytes
//
// A frame is gzip, encrypted with the key whose id is KEY, or in the clear where KEY is "-". Format 1 has no KEY and is
// always in the clear. Appending output needs no emulator and writes little, so a checkpoint is made only when replaying
// would cost more. A checkpoint begins a new file. A checksum finds a torn or damaged frame, and reading stops there.
import { constants } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import * as zlib from 'node:zlib';
import type { OutputKeys } from '../../../machine/saved/keys';
import { generationsOf } from '../../../machine/saved/records';
import { concat, NO_BYTES } from '../../../protocol/bytes';
import { codeOf, ignoringErrors } from '../../../protocol/failure';
import { check } from '../../../protocol/link/check';
import { pack, unpack } from '../../../protocol/link/msgpack';
import { SavedModel } from '../../../terminal/saved';
import { replaceFile, writeAndSync } from './durable';

const HEADER = /^mux-output (?:1|2 (?:-|(\w+)))\n/;
const FORMAT_1 = 'mux-output 1\n';
const HEADER_MAX = 64;
const LENGTH_SIZE = 4;

const [gzip, gunzip] = [promisify(zlib.gzip), promisify(zlib.gunzip)];

export interface SavedOutput {
  checkpoint: SavedModel;
  /** The log from the checkpoint's offset on. */
  output: Uint8Array;
}

export interface FoundOutput {
  saved?: SavedOutput;
  /** Why a file exists but gave no output. If `saved` is set too, why that is not the latest output. */
  problem?: 'locked' | 'damaged';
}

/**
 * The path that keeps a session's format 1 output, which is unencrypted, once its later output is encrypted. Without
 * this copy, an upgrade followed by a reboot would lose that output.
 */
export function unencryptedCopyOf(path: string): string {
  return `${path}.plain`;
}

/** Every file that may hold a session's output, in the order in which to try them. */
export function outputFilesOf(path: string): string[] {
  return [...generationsOf(path), unencryptedCopyOf(path)];
}

/** Undefined where there is no such file. Any other error is thrown, since it does not mean that nothing is saved. */
async function readIfPresent(path: string): Promise<Buffer | undefined> {
  return readFile(path).catch((error) => (codeOf(error) === 'ENOENT' ? undefined : Promise.reject(error)));
}

/** Gives the output at `to` a copy of any format 1 output at `from`, which may be the same path. */
export async function keepUnencryptedCopy(from: string, to: string): Promise<void> {
  for (const path of from === to ? generationsOf(from) : outputFilesOf(from)) {
    const file = await readIfPresent(path);
    if (file?.toString('latin1', 0, FORMAT_1.length) === FORMAT_1)
      return replaceFile(unencryptedCopyOf(to), file, { keepOld: false });
  }
}

/** Compresses the bytes, and encrypts them if `keys` is given. */
async function frame(bytes: Uint8Array, level: number, keys: OutputKeys | undefined): Promise<Buffer> {
  const zipped = await gzip(bytes, { level, chunkSize: 256 * 1024 });
  const body = keys?.encrypt(zipped) ?? zipped;
  const length = Buffer.alloc(LENGTH_SIZE);
  length.writeUInt32LE(body.length);
  return Buffer.concat([length, body]);
}

/** Resolves with the size of the checkpoint. */
export async function writeOutput(
  path: string,
  { checkpoint, output }: SavedOutput,
  { keys, keepOld }: { keys: OutputKeys | undefined; keepOld: boolean },
): Promise<number> {
  // An unfinished escape sequence is left out, since the log will have all of it once it is finished.
  const reader = { inside: 'text', string: NO_BYTES, held: NO_BYTES };
  const header = Buffer.from(`mux-output 2 ${keys?.current.id ?? '-'}\n`);
  // Level 0, because the checkpoint's history is compressed already.
  const first = await frame(Buffer.from(pack({ ...checkpoint, reader })), 0, keys);
  const second = output.length > 0 ? await frame(output, 1, keys) : NO_BYTES;
  await replaceFile(path, Buffer.concat([header, first, second]), { keepOld });
  return first.length;
}

/** Fails where the file has gone. */
export async function appendOutput(path: string, output: Uint8Array, keys: OutputKeys | undefined): Promise<void> {
  await writeAndSync(path, constants.O_WRONLY | constants.O_APPEND, await frame(output, 1, keys));
}

/** The frames up to the first that is damaged. */
async function readFrames(file: Buffer, keys: OutputKeys): Promise<Uint8Array[] | 'locked'> {
  const [header, key] = HEADER.exec(file.toString('latin1', 0, HEADER_MAX)) ?? [];
  if (key && !keys.has(key)) return 'locked';
  const frames: Uint8Array[] = [];
  for (let at = (header?.length ?? Infinity) + LENGTH_SIZE; at < file.length; ) {
    const end = at + file.readUInt32LE(at - LENGTH_SIZE);
    const zipped = key ? keys.decrypt(key, file.subarray(at, end)) : file.subarray(at, end);
    const bytes = zipped && (await gunzip(zipped, { chunkSize: 256 * 1024 }).catch(() => undefined));
    if (!bytes?.length) break;
    frames.push(bytes);
    at = end + LENGTH_SIZE;
  }
  return frames;
}

/** Reads the newest file that has a whole checkpoint. Rejects where a file is there and cannot be read. */
export async function readOutput(path: string, keys: OutputKeys): Promise<FoundOutput> {
  let problem: FoundOutput['problem'];
  for (const each of outputFilesOf(path)) {
    const file = await readIfPresent(each);
    const frames = file && (await readFrames(file, keys));
    if (frames === 'locked') problem = 'locked';
    if (!frames || frames === 'locked') continue;
    const [first, ...rest] = frames;
    const checkpoint = first && ignoringErrors(() => check(SavedModel, unpack(first, each), each));
    if (checkpoint) return { saved: { checkpoint, output: concat(rest) }, ...(problem === 'locked' && { problem }) };
    problem ??= 'damaged';
  }
  return { problem };
}
