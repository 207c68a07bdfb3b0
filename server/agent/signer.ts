// Who signs.
import { latest } from '../session/driver';

export interface Offerer {
  /** The client attached with -A. */
  offers: boolean;
  /** Higher for a later attach, keystroke or resize. Reports from a terminal, redials and scripts do not count. */
  rank: number;
  /** `silent`: its link has not answered a ping, and has said nothing since. */
  carrier: { agentChannels: { silent: boolean } };
}

/** Chooses the client that answers a new agent connection: of those that offer and are awake, the latest active. */
export function chooseSigner<Item extends Offerer>(attachments: Iterable<Item>): Item | undefined {
  return latest(attachments, ({ offers, carrier }) => offers && !carrier.agentChannels.silent);
}
