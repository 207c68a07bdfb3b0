// Opens and attaches tiles, records them in the wall file, and handles their end.
import { asFailure, Failure, hasTrait } from '../../protocol/failure';
import type { Message } from '../../protocol/messages';
import { PROGRAM_ACTIONS, STATUS } from '../../protocol/requests';
import type { TerminalReport } from '../../protocol/screen';
import type { SessionInfo } from '../../protocol/session';
import { leavesOf, type SplitTree } from '../../protocol/split-tree';
import type { Action } from '../actions';
import { describeEntry } from '../core/agent/entry';
import { type AttachmentEvents, type AttachOptions, describeExit, type Ending, isGone } from '../core/attachment';
import type { Destination } from '../core/destination';
import { launchFor } from '../core/environment';
import type { Display } from './display';
import type { TileHost, TileHosts } from './host';
import type { Layout } from './layout';
import type { TerminalOutput } from './output';
import { Tile, type TileRequest } from './tile';
import type { UiState } from './ui-state';
import { WallStore } from './wall/store';

/** What tiles need of the client around them. */
export interface TilesContext {
  readonly ui: UiState;
  readonly hosts: TileHosts;
  readonly display: Display;
  readonly terminal: TerminalOutput;
  readonly place: AttachOptions['place'];
  /** Every tile is read-only. */
  readonly readOnly: boolean;
  /** `resized`: the user has changed the sizes of the tiles in sight. */
  update(resized?: boolean): void;
  /** As if its key had been pressed. */
  perform(action: Action<'terminal'>): void;
  notice(text: string): void;
  /** A desktop notification from the session that is in focus. */
  passOn(tile: Tile, text: string): void;
  /** A session that took no more input takes it again, or is gone. */
  drained(): void;
  /** No live tile is left, and this one was the last. */
  onNoTilesLeft(tile: Tile): void;
}

export class Tiles {
  readonly store = new WallStore((text) => this.context.notice(text));
  private terminal: TerminalReport | undefined;
  private restoredOnce = false;

  constructor(private readonly context: TilesContext) {}

  /** It attaches at the next update, when its place is known. */
  add(host: TileHost, request: TileRequest, at?: number): Tile {
    const tile = new Tile(host, { ...request, readOnly: request.readOnly || this.context.readOnly });
    this.context.ui.add(tile, at);
    return tile;
  }

  /** Starts a session on this tile's host, by default in its folder. It is offered the same agent, if any. */
  addSibling(tile: Tile, { name, cwd }: { name?: string; cwd?: string } = {}): Tile {
    const { host, session, agent } = tile;
    tile.refuseIfReadOnly('starts no session');
    const launch = { ...launchFor(host.target), ...(cwd ? { cwd } : { cwdOf: session?.id }) };
    const sibling = this.add(host, { name, create: 'always', launch, agent });
    this.context.ui.focus(sibling);
    return sibling;
  }

  /** Only the wall has a place for a tile whose session has ended. */
  setLayout(layout: Layout): void {
    const { ui } = this.context;
    ui.layout = layout;
    if (!ui.onWall) for (const tile of ui.tiles.filter(({ ending }) => ending)) this.remove(tile);
  }

  /** Gives the focus to a session, which is restored if it has ended. That offers it no agent. */
  turnTo(host: TileHost, { id, name }: { id: string; name: string }): void {
    const { ui } = this.context;
    const known = this.find(id);
    if (known?.restorable) this.restart(known);
    else if (known && !known.ending) ui.focus(known);
    else ui.focus(this.add(host, { id, name, orRestored: true, create: 'missing', launch: launchFor(host.target) }));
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
    this.expand(placeholder).catch((error) => this.ended(placeholder, { failure: asFailure(error) }));
    return placeholder;
  }

  /** Adds the sessions of the wall file, the first time that it is called. That offers none of them an agent. */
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

  /** The wall shows only what was named, and never the file's sessions. */
  skipRestore(): void {
    this.restoredOnce = true;
  }

  /** Brings every attachment in line with the UI state. */
  sync(now: number, resized: boolean): void {
    this.completeSplit({ passive: false });
    for (const [tile, view] of this.context.ui.views(now)) {
      if (tile.attachment || !tile.request) tile.setView(view, resized);
      else {
        const options = {
          ...tile.request,
          view,
          place: this.context.place,
          probing: true,
          switches: true,
          splits: true,
        };
        tile.attachment = tile.host.attachments.add(options, this.eventsOf(tile));
        tile.attachment.setPaused(this.context.terminal.behind);
        if (this.terminal) tile.attachment.report(this.terminal);
      }
      this.deliverTypeAhead(tile, now);
    }
  }

  report(terminal: TerminalReport): void {
    this.terminal = terminal;
    for (const { attachment } of this.context.ui.tiles) attachment?.report(terminal);
  }

  /** Has the daemon start a new shell in place of this tile's ended session. It is offered no agent. */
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
    ui.focus(this.add(host, request, ui.tiles.indexOf(tile)));
    this.remove(tile);
    this.context.update();
  }

  /** Takes a tile off the wall and out of the file. Its session runs on. */
  dismiss(tile: Tile): void {
    this.forget(tile);
    this.remove(tile);
    this.afterRemoval(tile);
  }

  remove(tile: Tile): void {
    const { ui, hosts } = this.context;
    if (!tile.ending) tile.attachment?.detach();
    ui.remove(tile);
    if (tile.ending) tile.host.splits.leaveOut(tile.id);
    // The last host is closed on the way out, where that is waited for.
    if (ui.tiles.length > 0) hosts.closeUnused();
  }

  /** A host's sessions, oldest first, less those that this client runs inside. */
  async sessionsOf({ client }: TileHost): Promise<SessionInfo[]> {
    const { sessions } = await client.call(STATUS, {});
    const { inside = [] } = this.context.place ?? {};
    return sessions.filter(({ id }) => !inside.includes(id)).sort((a, b) => a.createdAt - b.createdAt);
  }

  find(id: string): Tile | undefined {
    return this.context.ui.tiles.find((tile) => (tile.session ?? tile.request)?.id === id);
  }

  /** Adds a tile for each session of the split in sight that has none. They are siblings, so they share any offer. */
  private completeSplit({ passive }: { passive: boolean }): void {
    const { ui } = this.context;
    const { focused } = ui;
    if (!focused?.split || ui.onWall) return;
    const { host, split, readOnly } = focused;
    const held = ui.splitTiles(focused);
    const agent = held.find((tile) => tile.agent)?.agent;
    for (const id of leavesOf(split)) {
      const tile = held.find((each) => each.id === id);
      if (tile) tile.attachment?.offer(agent);
      else this.add(host, { id, agent, readOnly, passive }, ui.tiles.indexOf(focused) + 1);
    }
  }

  /**
   * Keys are kept through a dial, but dropped if it fails or asks a question: they may be a password, which no shell
   * should get.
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
    if (ui.focused === placeholder) ui.focus(first);
    ui.remove(placeholder);
    this.context.update();
  }

  private eventsOf(tile: Tile): AttachmentEvents {
    const { context } = this;
    const { ui, display, terminal } = context;
    return {
      attached: (session, resumed) => (resumed ? this.noteName(tile, session) : this.accepted(tile, session)),
      renamed: (session) => {
        if (tile === ui.fullScreenTile) ui.switchLabel.show(tile);
        this.noteName(tile, session);
      },
      switch: (to) => this.switchFrom(tile, to),
      split: (session, tree) => this.splitHeard(tile, session, tree),
      do: (wanted) => {
        const action = PROGRAM_ACTIONS.find((each) => each === wanted);
        const inFocus = ui.focused && ui.splitTiles(ui.focused).includes(tile);
        if (action && inFocus && !tile.readOnly && !ui.keyTarget(Date.now())?.takesText) context.perform(action);
      },
      program: (name) => {
        tile.program = name;
        display.invalidate();
      },
      notification: (text) => context.passOn(tile, text),
      snapshot: (bytes) => {
        display.snapshot(tile, bytes);
        context.update();
      },
      output: (bytes) => display.output(tile, bytes),
      typed: (bytes, end) => display.predict(tile, (predictor) => predictor.typed(bytes, end)),
      echo: (report) => display.predict(tile, (predictor) => predictor.report(report)),
      screen: (screen) => {
        const first = !tile.hasContent;
        display.screen(tile, screen);
        if (first) context.update();
      },
      clipboard: ({ sequence }) => tile === ui.focused && terminal.alert('clipboard', sequence),
      bell: () => {
        if (tile === ui.focused) terminal.alert('bell', '\x07');
        else tile.bell = true;
        display.invalidate();
      },
      notice: (fromDaemon, needsOffer) => {
        const refused = `a program asked for your ssh keys; attach with -A, or press ${ui.keymap.describe('toggle-agent')}`;
        const text = needsOffer ? refused : fromDaemon;
        context.notice(tile === ui.fullScreenTile ? text : `${tile.label}: ${text}`);
      },
      signed: (entry) =>
        entry.signed && !ui.places().has(tile) && context.notice(`${tile.label} ${describeEntry(entry)}`),

      drained: () => {
        tile.progress.notify();
        context.drained();
      },
      ended: (ending) => this.ended(tile, ending),
    };
  }

  /** Only the focused session may ask, or a host could take the keys that are being typed at another. */
  private switchFrom(tile: Tile, { id, name, cwd }: Message<'switch'>): void {
    const { ui } = this.context;
    if (tile !== ui.focused || tile.readOnly) return;
    if (id) this.turnTo(tile.host, { id, name });
    else this.addSibling(tile, { name, cwd });
    this.context.update();
  }

  private splitHeard(tile: Tile, { id }: SessionInfo, tree: SplitTree | undefined): void {
    const { splits } = tile.host;
    tile.heardSplit = tree;
    splits.started(tile.pendingId, id);
    splits.hear(id, tree);
    if (!tile.hasContent) return;
    this.completeSplit({ passive: true });
    this.context.update();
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
      if (ui.focused === tile) ui.focus(duplicate);
      this.remove(tile);
    } else if (!tile.restored || (tile.request?.id ?? id) !== id) {
      const entry = { ...tile.host.destination, id, name, readOnly: tile.readOnly };
      tile.entries.push(entry);
      this.store.remember(entry);
    }
    this.noteName(tile, session);
  }

  private ended(tile: Tile, ending: Ending): void {
    const { ui, display } = this.context;
    if (!ui.tiles.includes(tile)) return;
    const wasFocused = tile === ui.focused;
    const goesAtOnce = !ui.onWall;
    const wasInSplit = ui.places().has(tile) && !ui.fullScreenTile;
    tile.end(ending);
    ui.close((overlay) => overlay.tile === tile);
    // A daemon that has died may have left it on disk. The next wall finds out.
    const unknown = tile.session && 'failure' in ending && hasTrait(ending.failure, 'noDaemon');
    if (isGone(ending) && !ending.kept && !unknown) this.forget(tile);
    if (wasFocused) display.keepLastScreen(tile);
    const stale = tile.restored && !tile.session && isGone(ending) && (!ending.kept || goesAtOnce);
    if (stale || goesAtOnce) this.remove(tile);
    if (!stale && goesAtOnce && ui.tiles.length > 0) {
      if ('failure' in ending) this.context.notice(ending.failure.message);
      else if (wasInSplit ? ending.status !== 0 : wasFocused)
        this.context.notice(`${tile.label} ${describeExit(ending.status)}`);
    }
    this.afterRemoval(tile);
  }

  private forget(tile: Tile): void {
    for (const entry of tile.entries) this.store.forget(entry);
  }

  private afterRemoval(tile: Tile): void {
    this.context.drained();
    if (this.context.ui.tiles.every(({ ending, restorable }) => ending && !restorable))
      this.context.onNoTilesLeft(tile);
    else this.context.update();
  }
}
