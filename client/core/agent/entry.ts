// One request to the agent, as the agent log records it, and its wording for people.
import * as v from 'valibot';
import { count } from '../../../protocol/fields';
import { stripControls } from '../../../protocol/text';

export const AgentLogEntry = v.object({
  /** Milliseconds since 1970. */
  at: count,
  /** The target, as the user typed it. */
  host: v.string(),
  /** The session's name, according to the daemon. */
  session: v.string(),
  /** A fingerprint. Null if the request names no ssh key, or is malformed. */
  key: v.nullable(v.string()),
  signed: v.boolean(),
  /** For a sign request `login`, `signature` or `other`. For a change to the agent, a `ChangeKind`. Else `gpg` or `credential`. */
  kind: v.string(),
  /** Whether the agent made the change. */
  changed: v.optional(v.boolean()),
  /** The change was to remove every key. */
  all: v.optional(v.boolean()),
  user: v.optional(v.string()),
  /** A login's host: a name, else its key's fingerprint, else null where the signed bytes have no host key. */
  destination: v.optional(v.nullable(v.string())),
  namespace: v.optional(v.string()),
  /** What gpg-agent was asked to do: `sign` or `decrypt`. */
  operation: v.optional(v.string()),
  /** Whether gpg-agent did that, or git had a credential for the forge in `destination`. */
  granted: v.optional(v.boolean()),
});
export type AgentLogEntry = v.InferOutput<typeof AgentLogEntry>;

const CHANGE_WORDS: Record<string, [done: string, tried: string]> = {
  add: ['added a key to', 'add a key to'],
  remove: ['removed a key from', 'remove a key from'],
  lock: ['locked', 'lock'],
  unlock: ['unlocked', 'unlock'],
};

/** Such as "signed a login as git to github.com". Safe for a terminal. */
export function describeEntry(entry: AgentLogEntry): string {
  const { signed, kind, changed, all, user, destination, namespace, operation, granted } = entry;
  if (kind === 'credential') return stripControls(`${granted ? 'got your' : 'got no'} credential for ${destination}`);
  if (kind === 'gpg' && operation === 'decrypt')
    return `${granted ? 'decrypted' : 'did not decrypt'} with your gpg key`;
  if (kind === 'gpg') return `${granted ? 'signed' : 'did not sign'} with your gpg key`;
  const [done, tried] = CHANGE_WORDS[kind] ?? [];
  if (done) return `${changed ? done : `tried to ${tried}`} your ssh agent`.replace('a key', all ? 'every key' : '$&');
  const login = `a login as ${user}${destination ? ` to ${destination}` : ', to a host that the request does not name'}`;
  const what = kind === 'login' ? login : kind === 'signature' ? `data for "${namespace}"` : 'data of an unknown kind';
  return stripControls(`${signed ? 'signed' : 'did not sign'} ${what}`);
}
