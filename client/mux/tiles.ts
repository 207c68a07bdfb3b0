// Opens and attaches tiles, and records them in the wall file. tile-endings.ts handles their end.

import { asFailure, Failure } from '../../protocol/failure';
import { PROGRAM_ACTIONS } from '../../protocol/program-actions';
import { STATUS } from '../../protocol/requests';
import type { TerminalReport } from '../../protocol/screen';
import type { SessionInfo } from '../../protocol/session';
import { membersOf, type Window } from '../../protocol/workspace/workspace';
import { describeEntry } from '../core/agent/entry';
import { forwardAgentAdvice } from '../core/agent/forward-agent';
import type { AttachmentEvents } from '../core/attachment/attachment';
import { launchFor } from '../core/environment';
import type { Destination } from '../core/route/destination';
import { WallStore } from '../core/wall/store';
import type { TileHost } from './host';
import type { Layout } from './layout';
import { mayDetach, switchFrom } from './program-switch';
import { Tile, type TileRequest } from './tile';
import { TileEndings } from './tile-endings';
import type { TileList, TilesContext } from './tiles-context';

export class Tiles implements TileList {
  readonly store = new WallStore((text) => this.context.notice(text));
  private terminal: TerminalReport | undefined;
  private restoredOnce = false;

  readonly endings: TileEndings;

  constructor(private readonly context: TilesContext) {
    this.endings = new TileEndings(context, this);
  }

  /** The tile attaches at the next update, when its place is known. */
  add(host: TileHost, request: TileRequest, at?: number): Tile {
    const tile = new Tile(host, { ...request, readOnly: request.readOnly || this.context.readOnly });
    tile.wantsOffer = host.offer.choice !== false;
    this.context.ui.add(tile, at);
    return tile;
  }

  /** Starts a session on this tile's host, by default in the tile's folder. It is offered the same agent, if any. */
  addSibling(tile: Tile, { cwd, ...wanted }: Pick<TileRequest, 'name' | 'placement'> & { cwd?: string }): Tile {
    const { host, session, agent } = tile;
    tile.refuseIfReadOnly('starts no session');
    const launch = { ...launchFor(host.target), ...(cwd ? { cwd } : { cwdOf: session?.id }) };
    const sibling = this.add(host, { ...wanted, create: 'always', launch });
    sibling.wantsOffer = wanted.placement ? agent !== undefined : sibling.wantsOffer || agent !== undefined;
    this.context.ui.focus(sibling);
    return sibling;
  }

  /** Leaving the wall removes the tiles of ended sessions. */
  setLayout(layout: Layout): void {
    const { ui } = this.context;
    const wasOnWall = ui.onWall;
    ui.layout = layout;
    if (wasOnWall && !ui.onWall) for (const tile of ui.tiles.filter(({ ending }) => ending)) this.remove(tile);
  }

  /** Focuses a session, and restores it if it has ended. */
  turnTo(host: TileHost, { id, name }: { id: string; name: string }): void {
    const { ui } = this.context;
    const known = this.find(id);
    if (known?.restorable) this.restart(known);
    else if (known && !known.ending) this.turnToTile(known);
    else ui.focus(this.add(host, { id, name, orRestored: true, create: 'missing', launch: launchFor(host.target) }));
  }

  /** Focuses the tile of these windows that had the focus last in this client, or else the session `active`. */
  turnToAny(host: TileHost, windows: Window[], active: string, { readOnly }: { readOnly: boolean }): void {
    const held = windows.flatMap(membersOf).flatMap((id) => this.find(id) ?? []);
    const [latest] = held.filter(({ focusRank }) => focusRank > 0).sort((a, b) => b.focusRank - a.focusRank);
    const tile =
      latest ?? this.find(active) ?? this.add(host, { id: active, name: host.workspaces.nameOf(active), readOnly });
    this.turnToTile(tile);
  }

  /** A tile for the named session, or for each session of that daemon. No session is created. */
  open(destination: Destination, name: string | undefined): Tile {
    const host = this.context.hosts.reachToWork(destination, {
      readOnly: this.context.readOnly,
      start: name ? 'saved' : false,
    });
    const known = this.context.ui.tiles.find((tile) => tile.host === host && tile.name === name && !tile.ending);
    if (known) return known;
    if (name) return this.add(host, { name });
    const placeholder = new Tile(host, undefined);
    this.context.ui.add(placeholder);
    this.expand(placeholder).catch((error) => this.endings.ended(placeholder, { failure: asFailure(error) }));
    return placeholder;
  }

  /** Adds the sessions of the wall file, on the first call only. None of them is offered an agent. */
  restore(): void {
    const { ui, hosts, readOnly } = this.context;
    if (this.restoredOnce) return;
    this.restoredOnce = true;
    for (const entry of this.store.entries()) {
      const { id, name } = entry;
      if (id && ui.tiles.some(({ session }) => session?.id === id)) continue;
      try {
        const tile = new Tile(
          hosts.reachToWork(entry, { readOnly, start: 'saved' }),
          { id, name, orRestored: true, readOnly: readOnly || entry.readOnly },
          true,
        );
        tile.entries.push(entry);
        ui.add(tile);
      } catch (error) {
        this.context.notice(asFailure(error).message);
      }
    }
  }

  /** Keeps the wall file's sessions off the wall, because the user has named the sessions to show. */
  skipRestore(): void {
    this.restoredOnce = true;
  }

  /** Brings every attachment in line with the UI state. */
  sync(now: number, resized: boolean): void {
    const { ui, hosts, display } = this.context;
    this.completeWindow({ passive: false });
    for (const host of hosts.all) {
      const tiles = ui.tiles.filter((tile) => tile.host === host);
      host.offer.sync(tiles);
      const chosen = tiles.filter((tile) => !tile.restored || tile.wantsOffer || tile === ui.fullScreenTile);
      host.signing.want(chosen.some(({ readOnly }) => !readOnly));
    }
    for (const [tile, view] of ui.views(now)) {
      if (tile.attachment || !tile.request) tile.setView(view, resized);
      else if (!(tile.wantsOffer && tile.host.offer.searching)) {
        const options = {
          ...tile.request,
          view,
          agent: tile.agent,
          switched: display.hasScrollback,
          place: this.context.place,
          probing: true,
          showsWindows: true,
        };
        tile.attachment = tile.host.attachments.add(options, this.eventsOf(tile));
        tile.attachment.setPaused(this.context.terminal.behind);
        if (this.terminal) tile.attachment.report(this.terminal);
      }
      this.deliverTypeAhead(tile, now);
    }
  }

  /** A daemon's workspaces have changed. A tile that this brings into sight is no activity of the user's. */
  rearranged(): void {
    const { ui } = this.context;
    ui.groupTiles();
    if (ui.focused?.hasContent) this.completeWindow({ passive: true });
    this.context.update();
  }

  report(terminal: TerminalReport): void {
    this.terminal = terminal;
    for (const { attachment } of this.context.ui.tiles) attachment?.report(terminal);
  }

  /** Has the daemon start a new shell in place of this tile's ended session. */
  restart(tile: Tile): void {
    const { ui, hosts } = this.context;
    const host = hosts.reach(tile.host.destination, { start: true });
    const { id } = tile.session ?? tile.request ?? {};
    const request = {
      id,
      name: tile.name,
      orRestored: true,
      create: 'missing',
      launch: launchFor(host.target),
    } as const;
    const restarted = this.add(host, request, ui.tiles.indexOf(tile));
    restarted.wantsOffer = tile.wantsOffer;
    if (ui.focused === tile) ui.refocus(restarted);
    else ui.focus(restarted);
    this.remove(tile);
    this.context.update();
  }

  /** Removes a tile, and its lines in the wall file. The session keeps running. */
  dismiss(tile: Tile): void {
    this.forget(tile);
    this.remove(tile);
    this.endings.afterRemoval(tile);
  }

  forget(tile: Tile): void {
    for (const entry of tile.entries) this.store.forget(entry);
  }

  remove(tile: Tile): void {
    const { ui, hosts } = this.context;
    if (!tile.ending) tile.attachment?.detach();
    ui.remove(tile);
    if (tile.ending || !tile.session) tile.host.workspaces.leaveOut(tile.id);
    // `Mux.run` closes the last host, and waits for that.
    if (ui.tiles.length > 0) hosts.closeUnused();
  }

  /** A host's sessions, oldest first, without those that this client runs inside. */
  private async sessionsOf({ client }: TileHost): Promise<SessionInfo[]> {
    const { sessions } = await client.call(STATUS, {});
    const { inside = [] } = this.context.place ?? {};
    return sessions.filter(({ id }) => !inside.includes(id)).sort((a, b) => a.createdAt - b.createdAt);
  }

  find(id: string): Tile | undefined {
    return this.context.ui.tiles.find((tile) => (tile.session ?? tile.request)?.id === id);
  }

  /** On the wall, a tile from the wall file is offered nothing just because it gets the focus. */
  private turnToTile(tile: Tile): void {
    const { ui } = this.context;
    tile.wantsOffer ||= tile.host.offer.choice !== false && !(tile.restored && ui.onWall);
    ui.focus(tile);
  }

  /** Adds a tile for each session of the focused window that has none, and gives the focus to its topmost popup. */
  private completeWindow({ passive }: { passive: boolean }): void {
    const { ui } = this.context;
    const { focused } = ui;
    const window = focused?.host.workspaces.placeOf(focused.id)?.window;
    if (!focused || !window || focused.ending || ui.onWall) return;
    const { host, readOnly, wantsOffer } = focused;
    const tileOf = (id: string) => ui.tiles.find((tile) => tile.host === host && tile.id === id);
    for (const id of membersOf(window).filter((each) => !tileOf(each))) {
      const request = { id, name: host.workspaces.nameOf(id), readOnly, passive };
      this.add(host, request, ui.tiles.indexOf(focused) + 1).wantsOffer = wantsOffer;
    }
    ui.focus(tileOf(window.popups.at(-1) ?? ''));
  }

  /**
   * Sends what was typed during a dial. If the dial failed or ssh asked a question, the input is dropped: it may be a
   * password, which no shell should get.
   */
  private deliverTypeAhead(tile: Tile, now: number): void {
    const { typeAhead, host } = tile;
    if (!typeAhead || !(tile.acceptsInput || host.question || host.client.state.kind === 'reconnecting')) return;
    tile.typeAhead = undefined;
    const pieces = tile.acceptsInput && typeAhead.take(now);
    typeAhead.dropped = !pieces;
    if (!pieces) this.context.notice(`dropped what was typed at ${tile.label}; type it again once it is live`);
    else for (const bytes of pieces) tile.attachment?.type(bytes);
  }

  private async expand(placeholder: Tile): Promise<void> {
    const { ui } = this.context;
    const { host } = placeholder;
    const sessions = await this.sessionsOf(host);
    if (!ui.tiles.includes(placeholder)) return;
    const [first] = sessions.map(
      ({ id, name }) => this.find(id) ?? this.add(host, { id, name }, ui.tiles.indexOf(placeholder)),
    );
    if (!first) throw new Failure('no_such_session', `${host.label} has no session to show`, 'start one with `mux`');
    first.typeAhead ??= placeholder.typeAhead;
    if (ui.focused === placeholder) ui.refocus(first);
    ui.remove(placeholder);
    this.context.update();
  }

  private eventsOf(tile: Tile): AttachmentEvents {
    const { context } = this;
    const { ui, display, terminal } = context;
    return {
      attached: (session, resumed) => {
        tile.host.workspaces.attached(session.id, tile.pendingId);
        if (!resumed) this.accepted(tile, session);
        this.noteName(tile, session);
      },
      renamed: (session) => {
        if (tile === ui.fullScreenTile) ui.switchLabel.show(tile);
        this.noteName(tile, session);
      },
      switch: (to) => switchFrom(context, this, tile, to),
      do: (wanted) => {
        if (wanted === 'detach' && mayDetach(context, tile)) return context.perform('detach');
        const action = PROGRAM_ACTIONS.find((each) => each === wanted);
        const inFocus = ui.focused && ui.windowTiles(ui.focused).includes(tile);
        if (action && inFocus && !tile.readOnly && !ui.keyTarget(Date.now())?.takesText) context.perform(action);
      },
      notification: (text) => context.passOn(tile, text),
      snapshot: (bytes, history) => {
        display.snapshot(tile, bytes, history);
        context.update();
      },
      output: (bytes, known) => display.output(tile, bytes, known),
      align: (cursor) => display.align(tile, cursor),
      typed: (bytes, end) => {
        tile.host.signing.activeAt = Date.now();
        display.predict(tile, (predictor) => predictor.typed(bytes, end));
      },
      echo: (report) => display.predict(tile, (predictor) => predictor.report(report)),
      screen: (screen, update) => {
        const first = !tile.hasContent;
        display.screen(tile, screen, update);
        if (first) context.update();
      },
      clipboard: ({ sequence }) => tile === ui.focused && terminal.alert('clipboard', sequence),
      bell: () => tile === ui.focused && terminal.alert('bell', '\x07'),
      notice: (fromDaemon, needsOffer) => {
        const show = (text: string) =>
          context.notice(tile === ui.focused && ui.places().size === 1 && !ui.onWall ? text : `${tile.label}: ${text}`);
        if (!needsOffer) return show(fromDaemon);
        show(`a program asked for your ssh keys; attach with -A, or press ${ui.keymap.describe('toggle-agent')}`);
        if (tile.host.refusedBefore || tile.host.offer.choice) return;
        tile.host.refusedBefore = true;
        void forwardAgentAdvice(tile.host.target).then((advice) => advice && context.notice(advice));
      },
      signed: (entry) =>
        entry.signed && !ui.places().has(tile) && context.notice(`${tile.label} ${describeEntry(entry)}`),

      drained: () => {
        tile.progress.notify();
        context.drained();
      },
      ended: (ending) => this.endings.ended(tile, ending),
    };
  }

  private noteName(tile: Tile, { id, name }: SessionInfo): void {
    const outdated = tile.entries.filter((entry) => entry.id === id && entry.name !== name);
    for (const entry of outdated) entry.name = name;
    if (outdated.length > 0) this.store.rename(id, name);
    this.context.update();
  }

  private accepted(tile: Tile, session: SessionInfo): void {
    const { ui } = this.context;
    const { id, name } = session;
    tile.progress.notify();
    const duplicate = ui.tiles.find((other) => other !== tile && other.session?.id === id && !other.ending);
    if (duplicate) {
      duplicate.entries.push(...tile.entries);
      duplicate.wantsOffer ||= tile.wantsOffer;
      duplicate.typeAhead ??= tile.typeAhead;
      for (const { bytes, typed } of tile.attachment?.input.unsentPieces ?? [])
        duplicate.attachment?.type(bytes, typed);
      if (ui.focused === tile) ui.refocus(duplicate);
      this.remove(tile);
    } else if (!tile.isPopup && (!tile.restored || (tile.request?.id ?? id) !== id)) {
      const entry = { ...tile.host.destination, id, name, readOnly: tile.readOnly };
      tile.entries.push(entry);
      this.store.remember(entry);
    }
    ui.groupTiles();
  }
}
