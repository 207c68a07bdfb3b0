// The rule for which client answers a session's agent requests.
import { latest } from '../session/driver';

export interface Offerer {
  /** The client attached with -A. */
  offers: boolean;
  /** Higher for a later attach, keystroke or resize. Reports from a terminal, redials and scripts do not count. */
  rank: number;
  /** No person is at it, as with `mux -N`. */
  unattended: boolean;
  /** Its link has not answered a ping, and has sent nothing since. */
  silent: boolean;
}

/**
 * Chooses the client that answers a new agent connection: of those that offer and respond, the latest active. An
 * unattended one answers only where no person's does.
 */
export function chooseSigner<Item extends Offerer>(attachments: Iterable<Item>): Item | undefined {
  const able = [...attachments].filter(({ offers, silent }) => offers && !silent);
  return latest(able, ({ unattended }) => !unattended) ?? able.at(-1);
}

export interface SignerChoice<Signer> {
  signer: Signer | undefined;
  /** Distinguishes "every offerer is silent" from "there is no offerer" in a refusal. */
  anyOfferer: boolean;
  /** New connections should wait: an upgrade is under way, or a client that outranks the signer is due back from one. */
  wait: boolean;
}

/** The notice for each reason to refuse a connection. `muxd status` counts each reason under this name. */
export const REFUSAL_NOTICES = {
  noOfferer: 'a program asked for your ssh keys; attach with -A',
  tableFull: 'too many programs asked for your ssh keys at once; run fewer side by side',
  silent: 'a program asked for your ssh keys, but the -A client does not answer; attach with -A',
};
export type RefusalReason = keyof typeof REFUSAL_NOTICES;
