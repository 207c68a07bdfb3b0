// One sign request, as the agent log records it, and its wording for people.
import * as v from 'valibot';
import { count } from '../../../protocol/fields';
import { stripControls } from '../../../protocol/text';

export const SignatureEntry = v.object({
  /** Milliseconds since 1970. */
  at: count,
  /** The target, as the user typed it. */
  host: v.string(),
  /** The name that the daemon gave. */
  session: v.string(),
  /** A fingerprint. Null where the request is too malformed to name a key. */
  key: v.nullable(v.string()),
  signed: v.boolean(),
  /** `login`, `signature` or `other`. */
  kind: v.string(),
  user: v.optional(v.string()),
  /** A login's host: a name, else its key's fingerprint, else null where the signed bytes have no host key. */
  destination: v.optional(v.nullable(v.string())),
  namespace: v.optional(v.string()),
});
export type SignatureEntry = v.InferOutput<typeof SignatureEntry>;

/** Such as "signed a login as git to github.com". Safe for a terminal. */
export function describeEntry({ signed, kind, user, destination, namespace }: SignatureEntry): string {
  const login = `a login as ${user}${destination ? ` to ${destination}` : ', to a host that the request does not name'}`;
  const what = kind === 'login' ? login : kind === 'signature' ? `data for "${namespace}"` : 'data of an unknown kind';
  return stripControls(`${signed ? 'signed' : 'did not sign'} ${what}`);
}
