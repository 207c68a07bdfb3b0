// `mux switch`, as the client gets it: a program asks to turn to another session.
import { messageOf } from '../../protocol/failure';
import type { Message } from '../../protocol/messages';
import { checkSessionName } from '../../protocol/names';
import { formatTarget, parseTarget } from '../../protocol/target';
import { launchFor } from '../core/environment';
import type { Tile } from './tile';
import type { TileList, TilesContext } from './tiles-context';

/** A switch this soon after Enter is what the user has just asked for. It covers a slow link and a slow start. */
export const ENTERED_MS = 5000;

/**
 * A far program needs the user's consent to make the client dial a host, which may come with ssh keys. It also does to
 * move the focus at any other moment than just behind Enter, or keystrokes for one host could reach another.
 */
function switchHost(context: TilesContext, tiles: TileList, from: Tile, wanted: Message<'switch'>): void {
  const { ui, hosts } = context;
  const [target, name] = [parseTarget(wanted.target), checkSessionName(wanted.name)];
  const held = [from, ...ui.tiles].find(({ host, ending }) => host.label === formatTarget(target) && !ending)?.host;
  const go = () => {
    const host = held ?? hosts.reachToWork({ target }, { start: true });
    const launch = launchFor(target, undefined, wanted.cwd);
    ui.focus(tiles.add(host, { name, orWorkspace: true, create: 'missing', launch }));
  };
  const justEntered = Date.now() - (ui.focused?.enteredAt ?? 0) < ENTERED_MS;
  if (from.host.target.kind === 'local' || held === from.host || (held && justEntered)) go();
  else {
    const text = `${from.label} asks to go to ${formatTarget(target)}#${name}`;
    context
      .askConsent({ source: from.host, text, effect: 'goes there' })
      .then((answer) => answer === 'accepted' && go())
      .catch((error) => context.notice(messageOf(error)))
      .finally(() => context.update());
  }
}

/** Only the focused session may ask. Otherwise one host could capture what is being typed at another. */
export function switchFrom(context: TilesContext, tiles: TileList, from: Tile, wanted: Message<'switch'>): void {
  const { focused } = context.ui;
  const { id, name, cwd, target } = wanted;
  if (!focused || (from !== focused && from !== context.ui.under(focused)) || from.readOnly) return;
  try {
    if (target !== undefined) switchHost(context, tiles, from, wanted);
    else if (id) tiles.turnTo(from.host, { id, name });
    else tiles.addSibling(from, { name, cwd });
  } catch (error) {
    context.notice(messageOf(error));
  }
  context.update();
}

/**
 * Whether this tile's daemon may detach the client, as `tmux detach-client` asks. A far one may not while the user is
 * typing, other than just behind Enter, since the rest would reach the shell that started the client.
 */
export function mayDetach({ ui }: TilesContext, from: Tile): boolean {
  const { focused } = ui;
  if (focused?.host !== from.host) return false;
  const now = Date.now();
  return from.host.target.kind === 'local' || now >= focused.pausesAt || now - focused.enteredAt < ENTERED_MS;
}
