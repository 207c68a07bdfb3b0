// A session as plain data, which a later version of the daemon must be able to read. It has two halves:
//
//                  live: descriptors, pids, secrets, clients      durable: screen and history
//     an upgrade   handed over                                    handed over
//     a crash      from the journal; see recovery/                from disk, and its end from the journal
//     a reboot     new                                            from disk

import * as v from 'valibot';
import { bytes, count, dictionary, flag, Size } from '../../protocol/fields';
import { SplitCopy } from '../../protocol/workspace/split-tree';
import type { Replay } from '../../terminal/model';
import { SavedModel, SavedState } from '../../terminal/saved';
import { SavedShell } from '../shell/shell';
import { SavedAttention } from './attention';
import { SavedClients } from './clients/clients';
import { NumberedEvent } from './recent-events';
import { SavedResumeCommand } from './resume-command';
import { JobPhase } from './status/job-watch';
import { SavedStatus } from './status/session-status';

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
    /** That session's output could not be decrypted, so its files must stay. */
    keepsEarlier: v.optional(v.boolean()),
    /** The token of the attachment that created it. */
    launchToken: v.optional(v.string()),
    /** It is a popup, or a command that a key runs. */
    transient: v.optional(v.boolean()),
  }),
  /** A new daemon inherits the master at the same descriptor. */
  handle: v.object({ fd: count, pid: count, tty: v.string() }),
  hasAgent: v.boolean(),
  /** Why it has no agent socket. */
  warning: v.optional(v.string()),
});
export type FixedState = v.InferOutput<typeof FixedState>;

/** How a session's output stands to its files. */
const DiskState = v.object({
  /** The offset up to which the output is on disk. */
  savedTo: count,
  /** The program has erased its scrollback since the last save, so the files have output that must go. */
  cleared: v.boolean(),
  /** The files have history that could not be read after a crash. They must not be written over until it has been. */
  unread: v.boolean(),
});
export type DiskState = v.InferOutput<typeof DiskState>;

const changing = {
  disk: v.optional(DiskState),
  recentEvents: v.optional(v.array(NumberedEvent)),
  resizedAt: v.optional(count),
  size: Size,
  shell: SavedShell,
  cwd: v.optional(v.string()),
  status: v.optional(SavedStatus),
  jobPhase: v.optional(JobPhase),
  resumeCommand: v.optional(SavedResumeCommand),
  /** Only from a daemon that had no windows. */
  split: v.optional(SplitCopy),
  ...SavedClients.entries,
  ...SavedAttention.entries,
};

/** The rest of the live half. */
export const LiveState = v.object({
  ...changing,
  terminal: SavedState,
  /** An output offset that no client can have seen yet. It is used where the journal lacks the recent output. */
  nextOffset: count,
});
export type LiveState = v.InferOutput<typeof LiveState>;

/** Both halves, and the bytes that were on their way. */
export const SavedSession = v.object({
  ...FixedState.entries,
  ...changing,
  model: SavedModel,
  log: v.object({ start: count, bytes }),
  /** How long ago it was last typed into. */
  sinceInputMs: v.optional(v.number()),
  /** Input that the program has yet to read. */
  input: bytes,
  /** Its files on disk are up to date. */
  onDisk: flag,
});
export type SavedSession = v.InferOutput<typeof SavedSession>;

/** A new session has only the required fields. */
export type SessionInit = Pick<SavedSession, 'facts' | 'handle' | 'size' | 'shell'> &
  Partial<SavedSession> & { replay?: Replay };
