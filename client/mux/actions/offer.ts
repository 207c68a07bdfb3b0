// `Ctrl-\ A`: offers this machine's agent to the focused session's workspace, or withdraws it.

import { messageOf } from '../../../protocol/failure';
import { within } from '../../../protocol/wait';
import { sessionsOf } from '../../../protocol/workspace/workspace';
import { ANSWER_MS, answered, type CommandContext } from '../command-context';
import { askYesOrNo } from '../overlays/questions';
import type { Tile } from '../tile';

/** A name for all that an offer to this tile covers. */
function covered({ host, label, place }: Tile): string {
  return place && sessionsOf(place.workspace).length > 1 ? `all of ${host.label}#${place.workspace.name}` : label;
}

function offer(context: CommandContext, tile: Tile): Promise<unknown> {
  const finding = tile.host.offer.grant(tile).then(
    () => context.notice(`offering your keys to ${covered(tile)}`),
    (error) => context.notice(messageOf(error)),
  );
  return within(ANSWER_MS, finding);
}

export async function toggleOffer(context: CommandContext, tile: Tile): Promise<unknown> {
  tile.refuseIfReadOnly('offers no keys');
  await answered(tile);
  if (!tile.attachment || tile.ending) return undefined;
  if (!tile.agent && !tile.restored) return offer(context, tile);
  if (tile.agent) {
    tile.host.offer.withdraw(tile);
    return context.notice(`no longer offering your keys to ${covered(tile)}`);
  }
  // Ask first, because this host came from the wall file and the user has not named it in this run.
  const question = `offer your keys to ${covered(tile)}? Its host, ${tile.host.label}, can then sign with them. (y/n)`;
  return askYesOrNo(context.ui, question, () => offer(context, tile));
}
