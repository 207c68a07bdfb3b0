// How a session is described, and how one is asked for.
import * as v from 'valibot';
import { count, dictionary, flag, Size, shortText } from './fields';

export const ClientInfo = v.object({
  /** "user@machine", as the client gave it. */
  label: shortText,
  transport: shortText,
  rttMs: v.nullish(v.number(), null),
  offers: flag,
  readOnly: flag,
  /** It is `mux -N`. */
  unattended: v.optional(v.boolean()),
});
export type ClientInfo = v.InferOutput<typeof ClientInfo>;

export const SessionInfo = v.object({
  /** Never reused, by any daemon. */
  id: shortText,
  name: shortText,
  pid: count,
  command: v.array(v.string()),
  tags: dictionary,
  title: v.string(),
  ...Size.entries,
  /** Milliseconds since 1970. */
  createdAt: count,
  usedAt: count,
  /** Empty where the session has none. */
  agentSocket: v.string(),
  clients: count,
  attached: v.array(ClientInfo),
  /** The client that would answer an agent request now. */
  signer: v.nullable(ClientInfo),
});
export type SessionInfo = v.InferOutput<typeof SessionInfo>;

export function hasTags(session: Pick<SessionInfo, 'tags'>, tags: Record<string, string>): boolean {
  return Object.entries(tags).every(([key, value]) => Object.hasOwn(session.tags, key) && session.tags[key] === value);
}

/** What to run in a new session. */
export const Launch = v.object({
  /** Without one, the login shell. */
  command: v.optional(v.array(v.string())),
  /** Without one, home. A relative folder, or one under `~`, starts there too. */
  cwd: v.optional(v.string()),
  /** The whole environment. Without one, that of the ssh login, or else the daemon's own. */
  env: v.optional(dictionary),
  /** Overrides the environment, exactly as given. */
  extraEnv: v.optional(dictionary),
  /** The client's TERM, COLORTERM and locale. They override the environment where the host supports them. */
  terminalEnv: v.optional(dictionary),
  tags: v.optional(dictionary),
});
export type Launch = v.InferOutput<typeof Launch>;

/** A session's exit status: 128 + n for a signal, and null where it could not be learnt. */
export const exitStatus = v.nullable(count);
