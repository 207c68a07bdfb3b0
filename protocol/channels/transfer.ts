// A transfer moves files and folders from a sender to a receiver, in an upload or a download.
//
// The sender writes one stream of bytes, the archive. It has a record for each folder and each file, in depth-first
// order, with a file's content right behind its record. The last record has the SHA-256 of all that came before it. A
// record is a length (u32, little endian) and then msgpack. It has a depth and one name, never a path, and there is no
// record for a link, so an archive cannot describe anything outside the folder that it is unpacked in.
//
// The archive travels over one channel after another. On each channel the receiver speaks first:
//
//     receiver   [queued]   resume {offset}                                  saved
//     sender                                the archive, from that offset            closes the channel
//
// To give a transfer up, either end closes the channel with a reason that begins with STOPPED. Any other close is an
// interruption, and the end that opened the channel opens another with the same transfer id.
import * as v from 'valibot';
import { bytes, count, shortText } from '../fields';

/** Files and folders that one transfer names at its top. A shell's `*` in a large folder of photos stays below it. */
export const TRANSFER_NAMES_MAX = 4096;

/** Files and folders in one transfer. The sender keeps a list of them, which takes about 30 MB at this length. */
export const TRANSFER_ENTRIES_MAX = 100_000;

/** Bytes that a transfer may have in flight. It is the link's largest window, so the link alone sets the pace. */
export const TRANSFER_WINDOW = 4 * 1024 * 1024;

/** Transfers in each direction on one link. More would only share the same bandwidth. */
export const TRANSFERS_MAX = 16;

/** How long a host waits for the client of an interrupted transfer. It covers a change of network and a new login. */
export const TRANSFER_RESUME_MS = 10 * 60_000;

/** One record, in bytes. The largest is `saved`, with a path for each name. */
export const RECORD_MAX = 1024 * 1024;

export const STOPPED = 'stopped: ';

/** What a transfer will bring. The user accepts this, and the receiver takes nothing else. */
export const Contents = v.object({
  names: v.pipe(v.array(shortText), v.minLength(1), v.maxLength(TRANSFER_NAMES_MAX)),
  /** Files and folders at every depth. */
  entries: v.pipe(count, v.maxValue(TRANSFER_ENTRIES_MAX)),
  /** The sizes of all files, added up. */
  bytes: count,
});
export type Contents = v.InferOutput<typeof Contents>;

/** The parameters of a transfer's channel. The sender makes the id up. */
export const TransferParams = v.object({ transfer: shortText, contents: Contents });

/** An entry at depth 0 is the next of the `names` in the contents. Any other is in the latest folder one level up. */
export const ArchiveRecord = v.variant('kind', [
  v.object({ kind: v.literal('folder'), depth: count, name: shortText }),
  v.object({ kind: v.literal('file'), depth: count, name: shortText, size: count, mode: count }),
  v.object({ kind: v.literal('end'), digest: bytes }),
]);
export type ArchiveRecord = v.InferOutput<typeof ArchiveRecord>;

export const ReceiverRecord = v.variant('kind', [
  /** Only in a download: this client has the request, and the user may have yet to accept it. */
  v.object({ kind: v.literal('queued'), client: shortText }),
  v.object({ kind: v.literal('resume'), offset: count }),
  /** Only an upload has paths. A host learns nothing about the user's folders. */
  v.object({ kind: v.literal('saved'), paths: v.array(v.string()) }),
]);
export type ReceiverRecord = v.InferOutput<typeof ReceiverRecord>;

/** A file or a folder that the user has named. `path` has no links, and is in latin1, which keeps any bytes. */
export const Located = v.object({ name: shortText, path: v.string() });
export type Located = v.InferOutput<typeof Located>;

/** `mux download`. It replies once the client has saved everything, and may be asked again of the next daemon. */
export const SEND_FILES = {
  name: 'send_files',
  params: v.object({
    session: shortText,
    files: v.pipe(v.array(Located), v.minLength(1), v.maxLength(TRANSFER_NAMES_MAX)),
    transfer: shortText,
    /** From the events, if this request has been made before. */
    client: v.optional(shortText),
  }),
  /** This client has the request. */
  event: v.object({ client: shortText }),
  result: v.object({ leftOut: count }),
} as const;
