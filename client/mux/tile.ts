// One session as this client holds it, whether it fills the screen, sits on the wall, or is out of sight.

import { type Attention, mainAttention } from '../../protocol/attention';
import type { DirectoryRow } from '../../protocol/directory';
import { hasTrait, usageFailure } from '../../protocol/failure';
import { claimsSize, fillsScreen } from '../../protocol/messages';
import type { Screen } from '../../protocol/screen';
import type { SessionInfo } from '../../protocol/session';
import { stripControls } from '../../protocol/text';
import { Condition } from '../../protocol/wait';
import type { SplitTree } from '../../protocol/workspace/split-tree';
import type { Place } from '../../protocol/workspace/workspace';
import type { Attachment, AttachOptions, Ending, SessionWanted } from '../core/attachment/attachment';
import type { TypeAhead } from '../core/attachment/type-ahead';
import type { WantedView } from '../core/attachment/viewer';
import type { Entry } from '../core/wall/file';
import type { TileHost } from './host';
import { pendingId } from './workspaces/host-workspaces';

/** Which session to attach to, and how. */
export type TileRequest = Partial<SessionWanted> & Pick<AttachOptions, 'readOnly' | 'passive' | 'drawnTo'>;

/** A pause in typing this long means that the user has had time to look at the screen. */
export const TYPING_PAUSE_MS = 2000;

let tilesMade = 0;

export class Tile {
  /** The tile's id in a split, until the daemon has sent the session's real id. */
  readonly pendingId = pendingId(tilesMade++);
  attachment: Attachment | undefined;
  /** The last screen that the daemon painted. A snapshot clears it. */
  screen: Screen | undefined;
  /** The daemon has sent a snapshot or a screen since the tile last went to or from full screen. */
  hasContent = false;
  ending: Ending | undefined;
  /** The time from which typing in this tile counts as paused. */
  pausesAt = 0;
  /** When Enter was pressed in this tile, if that is the last keystroke that it has had. Otherwise 0. */
  enteredAt = 0;
  typeAhead: TypeAhead | undefined;
  /** The tile's workspace is to be offered the ssh agent; see host-offer.ts. */
  wantsOffer = false;
  /** The socket of the ssh agent that this tile offers. */
  agent: string | undefined;
  /** A session leaves its workspace as it ends, and the tile may hear of that end later. */
  private lastPlace: Place | undefined;
  /** The tile fills the terminal, although it is in a split. */
  zoomed = false;
  /** Higher for a tile that has had the focus more recently. */
  focusRank = 0;
  private sizedEarlier = false;
  /** The tile's lines in the wall file. A hand-written line may name the same session as a line that mux wrote. */
  readonly entries: Entry[] = [];

  /** Notified when the daemon accepts the attachment, draws it or confirms input, and when the tile ends. */
  readonly progress = new Condition();

  constructor(
    readonly host: TileHost,
    /** Undefined for a placeholder, which stands for a host whose sessions are not yet known. */
    readonly request: TileRequest | undefined,
    /** The tile came from the wall file. */
    readonly restored = false,
  ) {}

  get session(): SessionInfo | undefined {
    return this.attachment?.session;
  }

  get id(): string {
    return this.session?.id ?? this.request?.id ?? this.pendingId;
  }

  /** Undefined until the daemon has said where the session is. */
  get place(): Place | undefined {
    if (!this.ending) this.lastPlace = this.host.workspaces.placeOf(this.id) ?? this.lastPlace;
    return this.lastPlace;
  }

  get isPopup(): boolean {
    return this.place?.window.popups.includes(this.id) ?? false;
  }

  /** Its window's tree, if that has this tile and another. */
  get split(): SplitTree | undefined {
    const tree = (this.ending ? this.place : this.host.workspaces.placeOf(this.id))?.window.tree;
    return tree && 'axis' in tree && !this.isPopup ? tree : undefined;
  }

  /** What is typed in this tile also goes to the others of its split. */
  get synchronized(): boolean {
    return this.split !== undefined && this.host.workspaces.synchronized.has(this.place?.window.id ?? 0);
  }

  /** This client has given the session a size, in full screen or in a split. */
  get hasSized(): boolean {
    return this.sizedEarlier || (this.attachment !== undefined && claimsSize(this.attachment.view));
  }

  get name(): string {
    return stripControls(this.session?.name ?? this.request?.name ?? '');
  }

  /** As `mux wall` takes it, such as box#work. */
  get label(): string {
    return this.name ? `${this.host.label}#${this.name}` : this.host.label;
  }

  get readOnly(): boolean {
    return this.attachment?.readOnly ?? this.request?.readOnly ?? false;
  }

  /** How to get write access, which depends on why the tile is read-only. */
  get readOnlyAdvice(): string {
    if (this.host.askedReadOnly) return 'attach without --read-only';
    if (this.host.client.daemon?.readOnly) return "ask the session's owner for a key that allows more";
    return 'the wall file has it so, until you attach to it with `mux -s`';
  }

  get attention(): Attention | null {
    return mainAttention(this.row?.attention);
  }

  /** The name of the program that has its terminal. The daemon keeps it current while the view has `program`. */
  get program(): string {
    return this.row?.attached?.foreground ?? '';
  }

  /** Whether a program of this name has its terminal, perhaps below another, as vim is below `git commit`. */
  runs(name: string): boolean {
    return name === this.program || (this.row?.attached?.programs?.includes(name) ?? false);
  }

  get row(): DirectoryRow | undefined {
    return this.session && this.host.directory.rows.get(this.session.id);
  }

  /** The session has ended, and Enter would start a new shell in its place. */
  get restorable(): boolean {
    return this.ending?.kept !== undefined && !this.readOnly;
  }

  /** The tile's daemon has died, and may have left the session on disk. */
  get lostWithDaemon(): boolean {
    const { session, ending } = this;
    return !!session && !!ending && 'failure' in ending && hasTrait(ending.failure, 'noDaemon');
  }

  /** The daemon is sending painted screens, and not the program's own bytes. */
  get painted(): boolean {
    return this.hasContent && this.screen !== undefined;
  }

  /** Whether echo is predicted while this tile has the focus. */
  get predicts(): boolean {
    return this.host.prediction.predicts && !this.readOnly && !this.ending;
  }

  /** Whether input can be queued: the link is up, or the attachment will resume after a redial. */
  get acceptsInput(): boolean {
    return this.session !== undefined || (this.attachment !== undefined && this.host.live);
  }

  /** `does` ends the sentence "a read-only client". */
  refuseIfReadOnly(does: string): void {
    if (this.readOnly) throw usageFailure(`a read-only client ${does}`, this.readOnlyAdvice);
  }

  /** Resolves when the daemon has accepted the attachment, or the tile has ended. */
  answered(): Promise<void> {
    return this.progress.until(() => this.session || this.ending);
  }

  /** Records a painted screen, or a snapshot if `screen` is undefined. */
  received(screen: Screen | undefined): void {
    this.hasContent = true;
    this.screen = screen;
    this.progress.notify();
  }

  /** Resolves when all input has been sent to the daemon, or the tile has ended. */
  sent(): Promise<void> {
    return this.progress.until(() => this.ending || (this.session && !this.attachment?.input.unsent));
  }

  /** Switching to a session counts as activity, and so does resizing it. Showing it on the wall never does. */
  setView(view: WantedView, resized: boolean): void {
    if (!this.attachment || this.ending) return;
    const before = this.attachment.view;
    if (fillsScreen(view) !== fillsScreen(before)) this.hasContent = false;
    this.sizedEarlier ||= claimsSize(before);
    this.attachment.setView(view, { active: claimsSize(view) && (!claimsSize(before) || resized) });
  }

  offer(agent: string | undefined): void {
    this.agent = this.readOnly || this.ending ? undefined : agent;
    if (!this.ending) this.attachment?.offer(this.agent);
  }

  end(ending: Ending): void {
    this.ending = ending;
    this.progress.notify();
  }
}
