// `Ctrl-\ A`: offers this machine's agent to the focused session and the rest of its split, or withdraws it.

import { messageOf } from '../../protocol/failure';
import { within } from '../../protocol/wait';
import { findAgent } from '../core/agent/find';
import { ANSWER_MS, type CommandContext } from './command-context';
import { askYesOrNo } from './overlays/questions';
import type { Tile } from './tile';

/** Returns the words for who they are. */
function setOffers({ ui }: CommandContext, tile: Tile, agent: string | undefined): string {
  const tiles = ui.splitTiles(tile);
  for (const { attachment } of tiles) attachment?.offer(agent);
  return tiles.length > 1 ? `${tile.label} and the rest of its split` : tile.label;
}

function offer(context: CommandContext, tile: Tile): Promise<unknown> {
  const finding = findAgent(tile.host.target).then(
    (agent) => context.notice(`offering your keys to ${setOffers(context, tile, agent)}`),
    (error) => context.notice(messageOf(error)),
  );
  return within(ANSWER_MS, finding);
}

export function toggleOffer(context: CommandContext, tile: Tile): Promise<unknown> | undefined {
  const { attachment, label } = tile;
  tile.refuseIfReadOnly('offers no keys');
  if (!attachment || tile.ending) return undefined;
  if (!attachment.agent && !tile.restored) return offer(context, tile);
  if (attachment.agent) {
    context.notice(`no longer offering your keys to ${setOffers(context, tile, undefined)}`);
  } else {
    // The user never named this host in this run: it is on the wall only because of the wall file.
    const question = `offer your keys to ${label}? Its host, ${tile.host.label}, can then sign with them. (y/n)`;
    askYesOrNo(context.ui, question, () => offer(context, tile));
  }
  return undefined;
}
