// The lives of tiles: opening them, attaching them, recording them in the wall file, and what their end leads to.
import { asFailure, Failure } from '../../protocol/failure';
import { STATUS } from '../../protocol/requests';
import type { TerminalReport } from '../../protocol/screen';
import type { SessionInfo } from '../../protocol/session';
import type { AttachmentEvents, AttachOptions, Ending } from '../core/attachment';
import type { Destination } from '../core/destination';
import { describeExit, isGone } from '../core/ending';
import type { Display } from './display';
import type { Host, Hosts } from './host';
import { type Request, Tile } from './tile';
import { write } from './tty';
import type { UiState } from './ui-state';
import { WallStore } from './wall/store';

/** What tiles need of the client around them. */
export interface Surroundings {
  readonly ui: UiState;
  readonly hosts: Hosts;
  readonly display: Display;
  readonly place: AttachOptions['place'];
  /** Every tile is read-only. */
  readonly readOnly: boolean;
  update(): void;
  notice(text: string): void;
  /** A session that took no more input takes it again, or is gone. */
  drained(): void;
  /** No live tile is left, and this one was the last. */
  emptied(tile: Tile): void;
}

export class Tiles {
  readonly store = new WallStore((text) => this.around.notice(text));
  private terminal: TerminalReport | undefined;
  private restoredOnce = false;

  constructor(private readonly around: Surroundings) {}

  /** It attaches at the next update, when its place is known. */
  add(host: Host, request: Request, at?: number): Tile {
    const tile = new Tile(host, { ...request, readOnly: request.readOnly || this.around.readOnly });
    this.around.ui.add(tile, at);
    return tile;
  }

  /** A tile for the named session, or for each session of that daemon. No session is created. */
  open(destination: Destination, name: string | undefined): Tile {
    const host = this.around.hosts.reach(destination, { readOnly: this.around.readOnly });
    const known = this.around.ui.tiles.find((tile) => tile.host === host && tile.name === name && !tile.ending);
    if (known) return known;
    if (name) return this.add(host, { name });
    const standIn = new Tile(host, undefined);
    this.around.ui.add(standIn);
    this.expand(standIn).catch((error) => this.ended(standIn, { failure: asFailure(error) }));
    return standIn;
  }

  /** Adds the sessions of the wall file, the first time that it is called. They never get an agent. */
  restore(): void {
    const { ui, hosts, readOnly } = this.around;
    if (this.restoredOnce) return;
    this.restoredOnce = true;
    for (const entry of this.store.entries()) {
      const { id, name } = entry;
      if (id && ui.tiles.some(({ session }) => session?.id === id)) continue;
      try {
        const tile = new Tile(
          hosts.reach(entry, { readOnly }),
          { id, name, readOnly: readOnly || entry.readOnly },
          true,
        );
        tile.entries.push(entry);
        ui.add(tile);
      } catch (error) {
        this.around.notice(asFailure(error).message);
      }
    }
  }

  /** The wall shows only what was named, and never the file's sessions. */
  skipRestore(): void {
    this.restoredOnce = true;
  }

  /** Brings every attachment in line with the desk. */
  sync(now: number, resized: boolean): void {
    for (const [tile, view] of this.around.ui.views(now)) {
      if (tile.attachment || !tile.request) tile.setView(view, resized);
      else {
        const attachment = tile.attach({ view, place: this.around.place, probing: true }, this.eventsOf(tile));
        if (this.terminal) attachment.report(this.terminal);
      }
      this.settleTypeAhead(tile, now);
    }
  }

  report(terminal: TerminalReport): void {
    this.terminal = terminal;
    for (const { attachment } of this.around.ui.tiles) attachment?.report(terminal);
  }

  /** Takes a tile off the wall and out of the file. Its session runs on. */
  dismiss(tile: Tile): void {
    this.forget(tile);
    this.remove(tile);
    this.afterLoss(tile);
  }

  remove(tile: Tile): void {
    const { ui, hosts } = this.around;
    if (!tile.ending) tile.attachment?.detach();
    ui.remove(tile);
    // The last host is closed on the way out, where that is waited for.
    if (ui.tiles.length > 0) void hosts.keepOnly(new Set(ui.tiles.map(({ host }) => host)));
  }

  /** A host's sessions, oldest first, less those that this client runs inside. */
  async sessionsOf({ client }: Host): Promise<SessionInfo[]> {
    const { sessions } = await client.call(STATUS, {});
    const { inside = [] } = this.around.place ?? {};
    return sessions.filter(({ id }) => !inside.includes(id)).sort((a, b) => a.createdAt - b.createdAt);
  }

  find(id: string): Tile | undefined {
    return this.around.ui.tiles.find((tile) => (tile.session ?? tile.request)?.id === id);
  }

  /** Keys wait out a dial, but not one that fails or asks a question: they may be the answer, which no shell should get. */
  private settleTypeAhead(tile: Tile, now: number): void {
    const { typeAhead, host } = tile;
    if (!typeAhead || !(tile.reached || host.question || host.client.state.kind === 'reconnecting')) return;
    tile.typeAhead = undefined;
    const pieces = tile.reached && typeAhead.take(now);
    if (!pieces) this.around.notice(`dropped what was typed at ${tile.label}; type it again once it is live`);
    else for (const bytes of pieces) tile.attachment?.type(bytes);
  }

  private async expand(standIn: Tile): Promise<void> {
    const { ui } = this.around;
    const { host } = standIn;
    const sessions = await this.sessionsOf(host);
    if (!ui.tiles.includes(standIn)) return;
    const [first] = sessions.map(
      ({ id, name }) => this.find(id) ?? this.add(host, { id, name }, ui.tiles.indexOf(standIn)),
    );
    if (!first) throw new Failure('no_such_session', `${host.label} has no session to show`, 'start one with `mux`');
    first.typeAhead ??= standIn.typeAhead;
    if (ui.focused === standIn) ui.focus(first);
    ui.remove(standIn);
    this.around.update();
  }

  private eventsOf(tile: Tile): AttachmentEvents {
    const { around } = this;
    const { ui, display } = around;
    return {
      attached: (session, resumed) => (resumed ? around.update() : this.accepted(tile, session)),
      snapshot: (bytes) => {
        display.snapshot(tile, bytes);
        around.update();
      },
      output: (bytes) => display.output(tile, bytes),
      screen: (screen) => {
        const first = !tile.shown;
        display.screen(tile, screen);
        if (first) around.update();
      },
      clipboard: (sequence) => tile === ui.focused && write(sequence),
      bell: () => {
        if (tile === ui.focused) write('\x07');
        else tile.bell = true;
        display.invalidate();
      },
      notice: (text) => around.notice(tile === ui.focused && !ui.wall ? text : `${tile.label}: ${text}`),
      drained: () => around.drained(),
      ended: (ending) => this.ended(tile, ending),
    };
  }

  private accepted(tile: Tile, { id, name }: SessionInfo): void {
    const { ui } = this.around;
    const twin = ui.tiles.find((other) => other !== tile && other.session?.id === id && !other.ending);
    if (twin) {
      twin.entries.push(...tile.entries);
      if (ui.focused === tile) ui.focus(twin);
      this.remove(tile);
    } else if (!tile.restored) {
      const entry = { ...tile.host.destination, id, name, readOnly: tile.readOnly };
      tile.entries.push(entry);
      this.store.remember(entry);
    }
    this.around.update();
  }

  private ended(tile: Tile, ending: Ending): void {
    const { ui, display } = this.around;
    if (!ui.tiles.includes(tile)) return;
    const inSight = tile === ui.focused;
    tile.end(ending);
    if (isGone(ending)) this.forget(tile);
    if (inSight) display.conclude(tile);
    const stale = tile.restored && !tile.session && isGone(ending);
    if (stale || !ui.wall) this.remove(tile);
    if (!stale && !ui.wall && ui.tiles.length > 0) {
      if ('failure' in ending) this.around.notice(ending.failure.message);
      else if (inSight) this.around.notice(`${tile.label} ${describeExit(ending.status)}`);
    }
    this.afterLoss(tile);
  }

  private forget(tile: Tile): void {
    for (const entry of tile.entries) this.store.forget(entry);
  }

  private afterLoss(tile: Tile): void {
    this.around.drained();
    if (this.around.ui.tiles.every(({ ending }) => ending)) this.around.emptied(tile);
    else this.around.update();
  }
}
