// The running client: takes over the terminal, wires the parts together, and restores the terminal on every kind of
// exit.

import { constants } from 'node:os';
import type { Settings } from '../../machine/settings';
import { EXIT_UNREACHABLE, Failure } from '../../protocol/failure';
import { stripControls } from '../../protocol/text';
import { Condition, pause, untilAborted, within } from '../../protocol/wait';
import type { ChordAction } from '../chords';
import { type AttachOptions, describeExit, isGone } from '../core/attachment/attachment';
import type { AttentionNews } from '../core/directory';
import type { Answer, ConsentRequest } from '../core/laptop/consent';
import { serveLaptop } from '../core/laptop/services';
import type { Keymap } from '../keymap';
import { Announcer } from './attention/announcer';
import type { CommandContext } from './command-context';
import type { DrawnSnapshot } from './early-snapshot';
import { type TileHost, TileHosts } from './host';
import type { InputRouter } from './input/input-router';
import { Keyboard } from './input/keyboard';
import { laptopAnswers } from './laptop/services';
import { StandingPorts } from './laptop/standing-ports';
import type { Sources } from './picker/sources';
import { Display } from './screen/display';
import { TerminalOutput } from './screen/output';
import { TerminalProbe } from './screen/terminal-probe';
import { deviceCell, enterRawMode, leaveRawMode, terminalSize } from './screen/tty';
import { FATAL_SIGNALS, type FatalSignal } from './signals';
import type { Tile } from './tile';
import { Tiles } from './tiles';
import type { TilesContext } from './tiles-context';
import { UiState } from './ui-state';

/** How often a reconnect notice is refreshed, to count its seconds. */
const PROBLEM_TICK_MS = 250;

/** During an outage, mux gives up when the prefix has been pressed and nothing has followed it for this long. */
export const GIVE_UP_MS = 1000;

/** How long an exit waits for links to close cleanly. A daemon that is not told notices the lost link by itself. */
const CLOSE_MS = 500;

/** After a signal, how long to wait for the terminal to accept the sequences that reset it. */
const FLUSH_MS = 500;

/** An exit status with a last line for the terminal, or a failure. */
type Outcome = { status: number; lastLine?: string } | Failure;

export class Mux implements TilesContext, CommandContext {
  readonly ui: UiState;
  readonly hosts: TileHosts;
  readonly display: Display;
  readonly tiles = new Tiles(this);
  readonly terminal = new TerminalOutput(() => this.applyBackpressure());
  sources: Sources | undefined;
  copied: string | undefined;
  /** Whether the client has ever taken over the terminal. */
  hasOpened = false;
  private readonly announcer = new Announcer(this);
  private readonly ports = new StandingPorts(this);
  private router: InputRouter | undefined;
  private readonly probe: TerminalProbe;
  private readonly keyboard: Keyboard;
  private outcome: Outcome = { status: 0 };
  private readonly finished = new Condition();
  private phase: 'dialling' | 'open' | 'lent' | 'over' = 'dialling';
  private raw = false;
  /** Aborts at a fatal signal. From then on a stalled terminal is not waited for. */
  private readonly killed = new AbortController();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    readonly settings: Settings,
    keymap: Keymap<'terminal'>,
    readonly place: AttachOptions['place'],
    readonly readOnly: boolean,
  ) {
    this.ui = new UiState(terminalSize(), keymap, settings.status);
    this.hosts = new TileHosts(settings, {
      added: (host) => serveLaptop(host, laptopAnswers(this, host)),
      changed: (host, news) => this.hostChanged(host, news),
      rearranged: () => this.tiles.rearranged(),
      notice: (text) => this.notice(text),
      shows: (host, name) => [...this.ui.places().keys()].some((tile) => tile.host === host && tile.name === name),
      isHeld: (host) => this.ui.tiles.some((tile) => tile.host === host),
    });
    this.probe = new TerminalProbe({
      write: this.terminal.write,
      size: () => this.ui.size,
      deviceCell,
      canAsk: () => this.display.betweenSequences,
      changedColours: () => this.display.changedColours(),
      isReplying: () => this.keyboard.isReplying,
      report: (report) => {
        this.withRouter(({ mouse }) => {
          mouse.cell = report.cell;
        });
        this.display.announcesScheme = this.probe.announcesScheme;
        this.announcer.terminalName = report.name;
        this.tiles.report(report);
      },
    });
    this.display = new Display(this, this.terminal, this.probe);
    this.keyboard = new Keyboard(this.probe, (events) => {
      if (this.phase === 'open') this.withRouter((router) => router.feed(events));
    });
  }

  /**
   * Runs until the user leaves or the last session ends, and resolves to the exit status. The wall takes over the
   * terminal at once. A plain attach waits for the link, so that ssh can prompt and Ctrl-C works meanwhile.
   */
  async run(early?: DrawnSnapshot): Promise<number> {
    const { ui } = this;
    process.stdout.on('resize', () => this.resize());
    this.update();
    if (early && ui.focused) this.adopt(ui.focused, early);
    if (!ui.focused) this.onNoTilesLeft();
    else if (ui.onWall || ui.focused.host.live) this.open();
    await this.finished.until(() => this.phase === 'over');
    const { outcome } = this;
    const closed = within(CLOSE_MS, this.hosts.closeAll());
    const drawn = this.display.restoreLastScreen().then(() => this.flushed());
    await Promise.all([closed, this.probe.stop(), this.tiles.store.written(), drawn]);
    this.release();
    // The terminal is stalled. stderr goes there too, so writing a last message would block.
    if (process.stdout.writableLength > 0) return outcome.status ?? EXIT_UNREACHABLE;
    for (const text of ui.notices.unread(Date.now())) {
      if (!(outcome instanceof Failure) || text !== outcome.message) process.stderr.write(`mux: ${text}\n`);
    }
    if (outcome instanceof Failure) throw outcome;
    if (outcome.lastLine) this.terminal.write(`[${outcome.lastLine}]\x1b[K\n`);
    await this.flushed();
    return outcome.status;
  }

  /** Brings attachments and the screen in line with the UI state, and schedules the next timed update. */
  update(resized = false): void {
    if (this.isOver) return;
    const { ui } = this;
    const now = Date.now();
    const exitAt = this.tiles.endings.clear(now);
    if (this.isOver) return;
    const announceAt = this.announcer.announce(now);
    if (this.phase === 'open') ui.consent.advance(now);
    this.tiles.sync(now, resized);
    this.ports.sync();
    this.display.syncPrediction();
    this.display.syncTitle();
    ui.switchLabel.follow(ui.focused, ui.fullScreenTile !== undefined, now);
    this.display.invalidate();
    clearTimeout(this.timer);
    const reconnecting =
      this.phase === 'open' && ui.tiles.some(({ host }) => host.client.state.kind === 'reconnecting');
    const changesAt = Math.min(ui.notices.nextChange(now), ui.switchLabel.nextChange(now), announceAt, exitAt);
    const wait = Math.min(changesAt - now, ui.consent.expiresAt - now, reconnecting ? PROBLEM_TICK_MS : Infinity);
    if (wait < Infinity) this.timer = setTimeout(() => this.update(), wait);
    if (now - (this.router?.prefixPendingSince ?? now) >= GIVE_UP_MS && ui.prefixGivesUp(now)) this.giveUp();
  }

  readonly notice = (text: string): void => {
    this.ui.notices.add(stripControls(text), Date.now());
    if (this.phase === 'open') this.update();
  };

  askConsent(request: ConsentRequest): Promise<Answer> {
    const answer = this.ui.consent.ask(request);
    this.update();
    return answer.finally(() => this.update());
  }

  passOn(tile: Tile, text: string): void {
    if (tile === this.ui.focused) this.announcer.passOn(tile, text);
  }

  perform(action: ChordAction<'terminal'>): void {
    this.withRouter((router) => router.perform(action));
  }

  paste(text: string, how: { bracketed: boolean }): void {
    this.withRouter((router) => router.paste(text, how));
  }

  drained(): void {
    if (this.phase === 'open') this.keyboard.setPaused(false);
  }

  async lendTerminal<Value>(action: () => Promise<Value>): Promise<Value> {
    this.phase = 'lent';
    this.keyboard.setPaused(true);
    await this.giveTerminalBack();
    try {
      return await action();
    } finally {
      if (!this.isOver) this.phase = 'open';
      this.drained();
      this.resume();
    }
  }

  detach(): void {
    const tile = this.ui.onWall ? undefined : this.ui.focused;
    this.finish({ status: 0, lastLine: `detached from ${tile ? nameOf(tile) : 'the wall'}` });
  }

  onNoTilesLeft(last?: Tile): void {
    const failures = this.ui.tiles.flatMap(({ ending }) => (ending && 'failure' in ending ? ending.failure : []));
    for (const { message } of failures) this.notice(message);
    const ending = last?.ending;
    if (!last || (ending && last.restored && !last.session && isGone(ending))) {
      this.finish(
        failures[0] ?? { status: 0, lastLine: 'the wall is empty; each session that you attach to joins it' },
      );
    } else if (!ending) this.finish({ status: 0, lastLine: `detached from ${nameOf(last)}` });
    else if ('failure' in ending) this.finish(ending.failure);
    else {
      const lastLine = `${nameOf(last)} ${describeExit(ending.status)}`;
      this.finish({ status: ending.status ?? EXIT_UNREACHABLE, lastLine });
    }
  }

  private get isOver(): boolean {
    return this.phase === 'over';
  }

  /** The import resolves before any more input is read, so input keeps its order. */
  private withRouter(action: (router: InputRouter) => void): void {
    if (this.router) {
      action(this.router);
      return;
    }
    void import('./routing').then(({ routerFor }) => {
      this.router ??= routerFor(this, () => this.keyboard.setPaused(true));
      action(this.router);
    });
  }

  private hostChanged(host: TileHost, news: AttentionNews | undefined): void {
    const { live, listed } = host;
    this.sources?.hostChanged(host);
    this.ports.hostChanged(host);
    if (news) this.announcer.hear(host, news);
    if (listed && this.phase === 'open') this.hosts.closeUnused();
    if (live && this.phase === 'dialling' && this.ui.focused) this.open();
    else this.update();
  }

  private applyBackpressure(): void {
    const { terminal } = this;
    for (const { attachment } of [...this.ui.tiles]) attachment?.setPaused(terminal.behind, terminal.pieceBytes);
    this.display.invalidate();
  }

  private flushed(): Promise<unknown> {
    return Promise.race([this.terminal.flushed(), untilAborted(this.killed.signal).then(() => pause(FLUSH_MS))]);
  }

  private onFatalSignal(name: FatalSignal): void {
    this.killed.abort();
    this.finish({ status: 128 + constants.signals[name] });
  }

  private giveUp(): void {
    const where = this.ui.focused?.host.label;
    this.finish(new Failure('unreachable', `gave up on the link to ${where}`, 'attach again when it can be reached'));
  }

  private finish(outcome: Outcome): void {
    if (this.phase === 'over') return;
    this.drained();
    this.phase = 'over';
    clearTimeout(this.timer);
    this.display.hide();
    this.outcome = outcome;
    this.finished.notify();
  }

  /** Takes over a terminal that is in raw mode already, and shows this tile. The keyboard waits for `open`. */
  private adopt(tile: Tile, drawn: DrawnSnapshot): void {
    this.raw = true;
    this.display.adoptSnapshot(tile, drawn);
    this.restoreAtExit();
    drawn.releaseSignals();
  }

  private restoreAtExit(): void {
    const release = () => this.release();
    const hangUp = () => this.onFatalSignal('SIGHUP');
    // Restore the terminal before Node prints an uncaught error, which would be lost on the alternate screen.
    process.on('exit', release).on('uncaughtExceptionMonitor', release);
    for (const name of FATAL_SIGNALS) process.on(name, () => this.onFatalSignal(name));
    process.stdin.on('error', hangUp).on('end', hangUp);
    process.stdout.on('error', hangUp);
  }

  private open(): void {
    this.phase = 'open';
    this.hasOpened = true;
    // An early snapshot has had `adopt` do this.
    if (!this.raw) {
      this.restoreAtExit();
      this.take();
    }
    process.on('SIGTSTP', () => this.suspend()).on('SIGCONT', () => this.resume());
    // The size of a cell may have changed, even if the count of cells has not. The signal also follows a suspension, or
    // an outer session's move to another terminal.
    process.on('SIGWINCH', () => this.probe.resized());
    this.display.show();
    this.keyboard.start();
    this.ui.notices.begin(Date.now());
    this.update();
  }

  private take(): void {
    this.raw = true;
    enterRawMode();
  }

  private release(): void {
    if (!this.raw) return;
    this.raw = false;
    this.ui.consent.hide();
    this.display.hide();
    leaveRawMode();
  }

  private resize(): void {
    const before = this.ui.size;
    this.ui.size = terminalSize();
    this.display.resized(before);
    this.update(true);
  }

  private async giveTerminalBack(): Promise<void> {
    this.display.hide();
    await within(FLUSH_MS, this.terminal.flushed());
    this.release();
  }

  private async suspend(): Promise<void> {
    await this.giveTerminalBack();
    process.kill(process.pid, 'SIGSTOP');
  }

  /** During the suspension, the shell may have changed the terminal's modes, contents and size. */
  private resume(): void {
    if (this.phase !== 'open') return;
    leaveRawMode();
    this.take();
    this.display.show();
    for (const tile of this.ui.places().keys()) tile.attachment?.redraw();
    process.kill(process.pid, 'SIGWINCH');
  }
}

/** A local session goes by its name alone. */
function nameOf(tile: Tile): string {
  return (tile.host.target.kind === 'local' && tile.name) || tile.label;
}
