// The rule for which client answers a session's agent requests.

import { STANDING_OFFERS, type StandingKind } from '../../protocol/messages';

export interface Offerer {
  /** The client attached with -A. */
  offers: boolean;
  /** Higher for a later attach, keystroke or resize. Reports from a terminal, redials and scripts do not count. */
  rank: number;
  /** Set where the client does not show this session, and only offers to it. */
  standing: StandingKind | undefined;
  /** When a person last typed at the client, in any session. */
  clientTypedAt: number;
  /** The client's link has not answered a ping, and has sent nothing since. */
  silent: boolean;
}

/**
 * Chooses the client that answers a new agent connection: the latest active of those that offer an agent and are not
 * silent. A standing offer is chosen only if no client that has turned to the session can be.
 */
export function chooseSigner<Item extends Offerer>(attachments: Iterable<Item>): Item | undefined {
  const able = [...attachments].filter(({ offers, silent }) => offers && !silent);
  const claim = ({ standing }: Item) => (standing ? STANDING_OFFERS.indexOf(standing) : -1);
  // Among equals, the last to attach comes first.
  return able.reverse().sort((a, b) => claim(a) - claim(b) || b.rank - a.rank || b.clientTypedAt - a.clientTypedAt)[0];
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
