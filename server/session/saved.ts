// A session as plain data, which a later version of the daemon must be able to read. It has two halves:
//
//                  live: descriptors, pids, secrets, clients      durable: screen and history
//     an upgrade   handed over                                    handed over
//     a crash      from the journal; see recovery/                from disk; see saving/
//     a reboot     new                                            from disk
import * as v from 'valibot';
import { bytes, count, dictionary, flag, Size } from '../../protocol/fields';
import { SavedSplit } from '../../protocol/split-tree';
import type { Recovery } from '../../terminal/model';
import { SavedModel, SavedState } from '../../terminal/saved';
import { SavedShell } from '../shell/shell';
import { SavedAttention } from './attention';
import { SavedClients } from './clients';

const Identity = v.object({ pid: count, start: v.string() });

/** What never changes while it runs, but for its name. */
export const FixedState = v.object({
  facts: v.object({
    id: v.string(),
    name: v.string(),
    command: v.array(v.string()),
    /** The command is the user's login shell. */
    login: v.optional(v.boolean()),
    tags: dictionary,
    createdAt: count,
    history: count,
    leader: Identity,
    /** The daemon that started it, which alone can learn its exit status. */
    parent: Identity,
    /** The id of the ended session that it was restored from. */
    restoredFrom: v.optional(v.string()),
  }),
  /** A new daemon inherits the master at the same descriptor. */
  handle: v.object({ fd: count, pid: count, tty: v.string() }),
  hasAgent: v.boolean(),
  /** Why it has no agent socket. */
  warning: v.optional(v.string()),
});
export type FixedState = v.InferOutput<typeof FixedState>;

const changing = {
  size: Size,
  shell: SavedShell,
  cwd: v.optional(v.string()),
  split: v.optional(SavedSplit),
  ...SavedClients.entries,
  ...SavedAttention.entries,
};

/** The rest of the live half. */
export const LiveState = v.object({
  ...changing,
  terminal: SavedState,
  /** An output offset that no client can have seen yet. */
  nextOffset: count,
});
export type LiveState = v.InferOutput<typeof LiveState>;

/** Both halves, and the bytes that were on their way. */
export const SavedSession = v.object({
  ...FixedState.entries,
  ...changing,
  model: SavedModel,
  log: v.object({ start: count, bytes }),
  resizedAt: count,
  /** Input that the program has yet to read. */
  input: bytes,
  /** Its files on disk are up to date. */
  onDisk: flag,
});
export type SavedSession = v.InferOutput<typeof SavedSession>;

/** A new session has only the required fields. */
export type SessionInit = Pick<SavedSession, 'facts' | 'handle' | 'size' | 'shell'> &
  Partial<SavedSession> & { recovery?: Recovery };
