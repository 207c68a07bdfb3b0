// The running client: takes the terminal, joins its parts together, and gives the terminal back however it ends.
import { constants } from 'node:os';
import type { Settings } from '../../machine/settings';
import { EXIT_UNREACHABLE, Failure } from '../../protocol/failure';
import { stripControls } from '../../protocol/text';
import { Condition, pause, untilAborted, within } from '../../protocol/wait';
import type { Action } from '../actions';
import { type AttachOptions, describeExit, isGone } from '../core/attachment';
import type { Keymap } from '../keymap';
import { Announcer } from './attention/announcer';
import type { CommandContext } from './command-context';
import { runChord } from './commands';
import { openScrollView } from './copy/enter';
import { Display } from './display';
import { type TileHost, TileHosts } from './host';
import { InputRouter } from './input-router';
import { Keyboard } from './keyboard';
import { TerminalOutput } from './output';
import { Sources } from './picker/sources';
import { TerminalProbe } from './terminal-probe';
import type { Tile } from './tile';
import { Tiles, type TilesContext } from './tiles';
import { enterRawMode, leaveRawMode, terminalSize } from './tty';
import { UiState } from './ui-state';

/** How often a reconnect notice is refreshed, to count its seconds. */
const PROBLEM_TICK_MS = 250;

/** During an outage, the prefix gives up once no key has followed it for this long. */
export const GIVE_UP_MS = 1000;

/** How long an exit waits to tell daemons that it has left. One that does not hear finds out by itself. */
const CLOSE_MS = 500;

/** After a signal, how long the terminal gets to take what resets it. */
const FLUSH_MS = 500;

const FATAL_SIGNALS = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'] as const;

/** An exit status with a last line for the terminal, or a failure. */
type Outcome = { status: number; lastLine?: string } | Failure;

export class Mux implements TilesContext, CommandContext {
  readonly ui: UiState;
  readonly hosts: TileHosts;
  readonly display: Display;
  readonly tiles = new Tiles(this);
  readonly terminal = new TerminalOutput(() => this.applyBackpressure());
  readonly sources = new Sources(this);
  copied: string | undefined;
  /** It has taken the terminal, at some time. */
  hasOpened = false;
  private readonly announcer = new Announcer(this);
  private readonly router: InputRouter;
  private readonly probe: TerminalProbe;
  private readonly keyboard: Keyboard;
  private outcome: Outcome = { status: 0 };
  private readonly finished = new Condition();
  private phase: 'dialling' | 'open' | 'over' = 'dialling';
  private raw = false;
  /** Aborts at a fatal signal. From then on a stalled terminal is not waited for. */
  private readonly killed = new AbortController();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    settings: Settings,
    keymap: Keymap<'terminal'>,
    readonly place: AttachOptions['place'],
    readonly readOnly: boolean,
  ) {
    this.ui = new UiState(terminalSize(), keymap, settings.bareKeysExcept);
    this.display = new Display(this.ui, this.terminal);
    this.hosts = new TileHosts(settings, {
      changed: (host) => this.hostChanged(host),
      notice: (text) => this.notice(text),
      attention: this.announcer,
      isHeld: (host) => this.ui.tiles.some((tile) => tile.host === host),
    });
    this.router = new InputRouter(this.ui, {
      chord: (chord) => runChord(this, chord),
      restart: (tile) => this.tiles.restart(tile),
      openHistory: (tile) => openScrollView(this, tile),
      changed: (resized) => this.update(resized),
      notice: (text) => this.notice(text),
      full: () => this.keyboard.setPaused(true),
    });
    this.probe = new TerminalProbe({
      write: this.terminal.write,
      canAsk: () => this.display.betweenSequences,
      changedColours: () => this.display.changedColours(),
      isReplying: () => this.keyboard.isReplying,
      report: (report) => {
        this.router.mouse.cell = report.cell;
        this.display.announcesScheme = this.probe.announcesScheme;
        this.tiles.report(report);
      },
    });
    this.keyboard = new Keyboard(this.probe, (events) => this.phase === 'open' && this.router.feed(events));
  }

  /**
   * Runs until the user leaves or the last session ends, and resolves to the exit status. The wall takes the terminal
   * at once. A plain attach leaves it to ssh, and Ctrl-C working, until there is a link.
   */
  async run(): Promise<number> {
    const { ui } = this;
    process.stdout.on('resize', () => this.resize());
    this.update();
    if (!ui.focused) this.onNoTilesLeft();
    else if (ui.fullScreenTile?.host.live !== false) this.open();
    await this.finished.until(() => this.phase === 'over');
    const { outcome } = this;
    const closed = within(CLOSE_MS, this.hosts.closeAll());
    await Promise.all([closed, this.probe.stop(), this.tiles.store.written(), this.flushed()]);
    this.release();
    // stderr is the same terminal, and a write to it would block.
    if (process.stdout.writableLength > 0) return outcome.status ?? EXIT_UNREACHABLE;
    for (const text of ui.notices.unread(Date.now())) {
      if (!(outcome instanceof Failure) || text !== outcome.message) process.stderr.write(`mux: ${text}\n`);
    }
    if (outcome instanceof Failure) throw outcome;
    if (outcome.lastLine) this.terminal.write(`[${outcome.lastLine}]\x1b[K\n`);
    await this.flushed();
    return outcome.status;
  }

  /** Brings attachments and the screen in line with the UI state, and sets a timer for when time alone changes that. */
  update(resized = false): void {
    if (this.phase === 'over') return;
    const { ui } = this;
    const now = Date.now();
    const announceAt = this.announcer.announce(now);
    this.tiles.sync(now, resized);
    this.display.syncPrediction();
    ui.switchLabel.follow(ui.focused, ui.fullScreenTile !== undefined, now);
    this.display.invalidate();
    clearTimeout(this.timer);
    const reconnecting =
      this.phase === 'open' && ui.tiles.some(({ host }) => host.client.state.kind === 'reconnecting');
    const changesAt = Math.min(ui.notices.nextChange(now), ui.switchLabel.nextChange(now), announceAt);
    const wait = Math.min(changesAt - now, reconnecting ? PROBLEM_TICK_MS : Infinity);
    if (wait < Infinity) this.timer = setTimeout(() => this.update(), wait);
    if (now - (this.router.prefixPendingSince ?? now) >= GIVE_UP_MS && ui.prefixGivesUp(now)) this.giveUp();
  }

  readonly notice = (text: string): void => {
    this.ui.notices.add(stripControls(text), Date.now());
    if (this.phase === 'open') this.update();
  };

  passOn(tile: Tile, text: string): void {
    if (tile === this.ui.focused) this.announcer.passOn(tile, text);
  }

  perform(action: Action<'terminal'>): void {
    this.router.perform(action);
  }

  paste(text: string, how: { bracketed: boolean }): void {
    this.router.paste(text, how);
  }

  drained(): void {
    if (this.phase === 'open') this.keyboard.setPaused(false);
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

  private hostChanged({ live, listed }: TileHost): void {
    if (listed && this.phase === 'open') this.hosts.closeUnused();
    if (live && this.phase === 'dialling' && this.ui.focused) this.open();
    else this.update();
  }

  private applyBackpressure(): void {
    for (const { attachment } of [...this.ui.tiles]) attachment?.setPaused(this.terminal.behind);
    this.display.invalidate();
  }

  private flushed(): Promise<unknown> {
    return Promise.race([this.terminal.flushed(), untilAborted(this.killed.signal).then(() => pause(FLUSH_MS))]);
  }

  private onFatalSignal(name: (typeof FATAL_SIGNALS)[number]): void {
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

  private open(): void {
    this.phase = 'open';
    this.hasOpened = true;
    const release = () => this.release();
    const hangUp = () => this.onFatalSignal('SIGHUP');
    // The monitor runs before an error is printed, which could not be read on the alternate screen.
    process.on('exit', release).on('uncaughtExceptionMonitor', release);
    for (const name of FATAL_SIGNALS) process.on(name, () => this.onFatalSignal(name));
    process.on('SIGTSTP', () => this.suspend()).on('SIGCONT', () => this.resume());
    process.stdin.on('error', hangUp).on('end', hangUp);
    process.stdout.on('error', hangUp);
    this.take();
    this.keyboard.start();
    this.ui.notices.begin(Date.now());
    this.update();
  }

  private take(): void {
    this.raw = true;
    enterRawMode();
    this.terminal.stopBlocking();
    this.display.show();
  }

  private release(): void {
    if (!this.raw) return;
    this.raw = false;
    this.display.hide();
    leaveRawMode();
  }

  private resize(): void {
    this.ui.size = terminalSize();
    this.update(true);
    // The font's size may be the cause. This also follows a suspension, and a move of an outer session to another terminal.
    this.probe.refresh();
  }

  private async suspend(): Promise<void> {
    this.display.hide();
    await within(FLUSH_MS, this.terminal.flushed());
    this.release();
    process.kill(process.pid, 'SIGSTOP');
  }

  /** The shell had the terminal meanwhile, and may have changed its settings, its contents and its size. */
  private resume(): void {
    if (this.phase !== 'open') return;
    leaveRawMode();
    this.take();
    for (const tile of this.ui.places().keys()) tile.attachment?.redraw();
    process.kill(process.pid, 'SIGWINCH');
  }
}

/** A local session goes by its name alone. */
function nameOf(tile: Tile): string {
  return (tile.host.target.kind === 'local' && tile.name) || tile.label;
}
