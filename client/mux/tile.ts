// One session as this client holds it, whether it fills the screen, sits on the wall, or is out of sight.
import { type Attention, mainAttention } from '../../protocol/attention';
import { usageFailure } from '../../protocol/failure';
import { claimsSize, fillsScreen } from '../../protocol/messages';
import type { Screen } from '../../protocol/screen';
import type { SessionInfo } from '../../protocol/session';
import type { SplitTree } from '../../protocol/split-tree';
import { stripControls } from '../../protocol/text';
import { Condition } from '../../protocol/wait';
import type { Attachment, AttachOptions, Ending } from '../core/attachment';
import type { TypeAhead } from '../core/type-ahead';
import type { WantedView } from '../core/viewer';
import type { TileHost } from './host';
import { pendingId } from './splits/host-splits';
import type { Entry } from './wall/file';

/** Which session to attach to, and how. */
export type TileRequest = Pick<
  AttachOptions,
  'id' | 'name' | 'orRestored' | 'create' | 'launch' | 'readOnly' | 'agent' | 'passive'
>;

let tilesMade = 0;

export class Tile {
  /** Stands for its session in a split, until the daemon has said which that is. */
  readonly pendingId = pendingId(tilesMade++);
  attachment: Attachment | undefined;
  /** The last screen that was painted of it. A snapshot outdates it. */
  screen: Screen | undefined;
  /** The daemon has sent a snapshot or a screen since the tile last went to or from full screen. */
  hasContent = false;
  ending: Ending | undefined;
  /** It rang while it did not have the focus. A daemon up to 0.3.0 has no attention, and says only this. */
  bell = false;
  typeAhead: TypeAhead | undefined;
  /** The name of the program that has its terminal, where the daemon was asked and has said. */
  program = '';
  /** Its split, as the daemon last described it to this tile. The others may hear of a session's end before it does. */
  heardSplit: SplitTree | undefined;
  /** It is shown alone, although it is in a split. */
  zoomed = false;
  /** Higher for a tile that has had the focus more recently. */
  focusRank = 0;
  private sizedEarlier = false;
  /** Its lines in the wall file. One that was written by hand may stand for the same session as one of mux's. */
  readonly entries: Entry[] = [];

  /** Notified when the daemon accepts the attachment, draws it or confirms input, and when the tile ends. */
  readonly progress = new Condition();

  constructor(
    readonly host: TileHost,
    /** Without one, the tile stands for a host whose sessions are not yet known. */
    readonly request: TileRequest | undefined,
    /** It came from the wall file. */
    readonly restored = false,
  ) {}

  get session(): SessionInfo | undefined {
    return this.attachment?.session;
  }

  get id(): string {
    return this.session?.id ?? this.request?.id ?? this.pendingId;
  }

  get split(): SplitTree | undefined {
    return this.host.splits.of(this.id);
  }

  /** This client has given the session a size, in full screen or in a split. */
  get hasSized(): boolean {
    return this.sizedEarlier || (this.attachment !== undefined && claimsSize(this.attachment.view));
  }

  /** The socket of the agent that it offers. */
  get agent(): string | undefined {
    return this.attachment ? this.attachment.agent : this.request?.agent;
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

  /** What the user can do about its being read-only, which depends on why it is. */
  get readOnlyAdvice(): string {
    if (this.host.askedReadOnly) return 'attach without --read-only';
    if (this.host.client.daemon?.readOnly) return "ask the session's owner for a key that allows more";
    return 'the wall file has it so, until you attach to it with `mux -s`';
  }

  get attention(): Attention | null {
    const kept = mainAttention(this.host.attention.reports.get(this.session?.id ?? '')?.attention);
    return kept ?? (this.bell ? { kind: 'bell', text: '', at: 0 } : null);
  }

  /** Its session has ended, and Enter would start a new shell in its place. */
  get restorable(): boolean {
    return this.ending?.kept !== undefined && !this.readOnly;
  }

  /** The daemon is sending screens for it, and not the program's own bytes. */
  get painted(): boolean {
    return this.hasContent && this.screen !== undefined;
  }

  /** Keys are predicted in it while it has the focus. */
  get predicts(): boolean {
    const { prediction, client } = this.host;
    return prediction.predicts && !!client.daemon?.features.includes('echo') && !this.readOnly && !this.ending;
  }

  /** Its attachment takes input: it has a link, or resumes one that it had. */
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

  /** A screen has arrived, or with undefined a snapshot. */
  received(screen: Screen | undefined): void {
    this.hasContent = true;
    this.screen = screen;
    this.progress.notify();
  }

  /** Resolves when all that was typed at it has left for the daemon, or the tile has ended. */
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

  end(ending: Ending): void {
    this.ending = ending;
    this.progress.notify();
  }
}
