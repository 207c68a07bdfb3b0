// The directory: the one subscription by which a client follows a daemon's sessions, live and ended.
import * as v from 'valibot';
import { AttentionList } from './attention';
import { choice, shortText } from './fields';
import { lazyObject } from './lazy-schema';
import { Nothing } from './requests';
import { EndedSession, PortList, SessionInfo } from './session';
import { ProgramStatus, Reports } from './status';

/**
 * How much a client wants.
 *
 * - `brief`: the sessions that have attention or `portsToOffer`, are blocked, or that this link is attached to, without
 *   `live` and `ended`. A row that has been sent is kept current from then on.
 * - `all`: every session in full. Its folder, program and state are as the daemon last saw them.
 * - `activity`: as `all`, and the daemon looks for changes of those three. It is for a list that a person can see.
 */
const SCOPES = ['brief', 'all', 'activity'] as const;
export type Scope = (typeof SCOPES)[number];

/** Names of the programs that have a session's terminal. A long pipeline under sudo and git has a dozen. */
export const PROGRAMS_MAX = 64;

const DirectoryRow = lazyObject(() => ({
  id: shortText,
  name: shortText,
  /** `ended`: it is kept on disk. `gone`: it is not, and this last row has the attention that its end raised. */
  fate: choice(['live', 'ended', 'gone'], 'gone'),
  attention: AttentionList,
  /**
   * For a live session that this link is attached to: the program that has its terminal, all the names in that
   * program's job, its signer's label, and its reports.
   */
  attached: v.optional(
    v.object({
      foreground: shortText,
      programs: v.optional(v.pipe(v.array(shortText), v.maxLength(PROGRAMS_MAX))),
      signer: v.optional(shortText),
      reports: v.optional(Reports),
    }),
  ),
  /** A live session's `shownStatus`. In the scope `brief` it is there only if it is attached or blocked. */
  status: v.optional(ProgramStatus),
  /** The ports that the session listens on, if this link's client is the first that would answer for it. */
  portsToOffer: v.optional(PortList),
  live: v.optional(SessionInfo),
  ended: v.optional(EndedSession),
}));
export type DirectoryRow = v.InferOutput<typeof DirectoryRow>;

/**
 * The first event has every row of the scope, and the home folder of the daemon's user. Each later event has only the
 * rows that have changed. It runs until it is cancelled, and a link has one at a time.
 */
export const DIRECTORY = {
  name: 'directory',
  params: lazyObject(() => ({ scope: v.picklist(SCOPES) })),
  result: Nothing,
  event: lazyObject(() => ({ rows: v.array(DirectoryRow), home: v.optional(v.string()) })),
} as const;
