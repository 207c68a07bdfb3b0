// One daemon's workspaces as this client shows them: as the daemon last described them, with the effect of this client's
// operations that it has yet to answer. An operation therefore shows at once, even while the link is down.
import { hasTrait, messageOf } from '../../../protocol/failure';
import { ATTACHMENTS_MAX } from '../../../protocol/limits';
import { malformed } from '../../../protocol/link/frame';
import type { Message } from '../../../protocol/messages';
import { REARRANGE } from '../../../protocol/requests';
import { stripControls } from '../../../protocol/text';
import { Condition, pause } from '../../../protocol/wait';
import { type Operation, sessionsIn } from '../../../protocol/workspace/operations';
import { type Place, sessionsOf, type Workspace } from '../../../protocol/workspace/workspace';
import { WorkspaceSet } from '../../../protocol/workspace/workspace-set';
import type { Client, LinkUser } from '../../core/client';
import type { Connection } from '../../core/route/handshake';

/** Between two tries, where the link was lost under the first. */
const RETRY_MS = 100;

/** Operations that wait for the daemon. More than anyone makes during an outage, since a drag counts as one. */
export const UNANSWERED_MAX = 256;

/** The ids of windows and workspaces that an unanswered operation makes. No daemon counts this far. */
const PREDICTED_IDS = { workspace: 2 ** 48, window: 2 ** 48 };

/** Stands in a window for a session that has been asked for. No daemon's id has this form. */
export const pendingId = (serial: number) => `+${serial}`;
const isPending = (id: string) => id.startsWith('+');
const hasPending = (operation: Operation) => sessionsIn(operation).some(isPending);

function movesSameBorder(a: Operation | undefined, b: Operation): boolean {
  return a?.kind === 'moveBorder' && b.kind === 'moveBorder' && a.session === b.session && a.axis === b.axis;
}

export class HostWorkspaces implements LinkUser {
  /** The ids of the windows in which this client types into every tile at once. */
  readonly synchronized = new Set<number>();
  private readonly described = new WorkspaceSet({ ...PREDICTED_IDS });
  private shown = this.described;
  private readonly names = new Map<string, string>();
  /** Sessions that this client cannot show in their split, such as one that it runs inside. */
  private readonly leftOut = new Set<string>();
  /** Sessions that have appeared while a pending id awaits its session. Any of them may be that session. */
  private readonly unclaimed = new Set<string>();
  /** The workspaces that this link has yet to describe again. Undefined once it has described them all. */
  private stale: Set<number> | undefined = new Set();
  /** In order. Only the first may have been sent. */
  private unanswered: Operation[] = [];
  private sending = false;
  private readonly updated = new Condition();

  constructor(
    private readonly client: Pick<Client, 'call' | 'state'>,
    private readonly events: { changed(): void; notice(text: string): void },
  ) {}

  all(): Workspace[] {
    return this.shown.all();
  }

  placeOf(session: string): Place | undefined {
    return this.shown.placeOf(session);
  }

  readonly nameOf = (session: string): string => this.names.get(session) ?? '';

  /** Resolves when the daemon has described every workspace. */
  complete(): Promise<void> {
    return this.updated.until(() => !this.stale);
  }

  /** Resolves when the daemon has answered every operation. */
  saved(): Promise<void> {
    return this.updated.until(() => this.unanswered.length === 0);
  }

  connect({ link }: Pick<Connection, 'link'>): void {
    this.stale = new Set(this.described.all().map(({ id }) => id));
    link.handle({ workspaces: (_, message) => this.receive(message) });
  }

  change(operation: Operation): void {
    const { unanswered } = this;
    if (unanswered.length > 1 && movesSameBorder(unanswered.at(-1), operation)) unanswered.pop();
    if (unanswered.length < UNANSWERED_MAX) unanswered.push(operation);
    else this.events.notice('too many changes are waiting for the daemon; try again when it answers');
    this.update();
  }

  /** The daemon has accepted a tile's attachment to this session. Until now, the tile may have had a pending id. */
  attached(session: string, pending: string): void {
    for (const operation of this.unanswered) {
      for (const [field, value] of Object.entries(operation)) {
        if (value === pending) Object.assign(operation, { [field]: session });
      }
    }
    this.leftOut.delete(session);
    this.unclaimed.delete(session);
    this.update();
  }

  /** Takes a session out of its split here, and not in the daemon. */
  leaveOut(session: string): void {
    if (isPending(session)) this.unanswered = this.unanswered.filter((each) => !sessionsIn(each).includes(session));
    else if (this.placeOf(session)) this.leftOut.add(session);
    this.update();
  }

  private receive({ changed, gone, names, complete }: Message<'workspaces'>): void {
    const { described } = this;
    for (const session of changed.flatMap(sessionsOf)) if (!described.placeOf(session)) this.unclaimed.add(session);
    for (const { id, active, synchronized = false } of changed.flatMap(({ windows }) => windows)) {
      const before = described.placeOf(active)?.window;
      if (synchronized === (before?.id === id && !!before.synchronized)) continue;
      if (synchronized) this.synchronized.add(id);
      else this.synchronized.delete(id);
    }
    for (const workspace of changed) {
      described.put({ ...workspace, name: stripControls(workspace.name) });
      this.stale?.delete(workspace.id);
    }
    for (const id of [...gone, ...((complete && this.stale) || [])]) described.delete(id);
    if (complete) this.stale = undefined;
    for (const [session, name] of names) this.names.set(session, stripControls(name));
    for (const known of [this.names, this.leftOut]) {
      for (const session of known.keys()) if (!described.placeOf(session)) known.delete(session);
    }
    if (described.all().flatMap(sessionsOf).length > ATTACHMENTS_MAX) throw malformed('too many sessions');
    this.update();
    this.events.changed();
  }

  private update(): void {
    const { described, unanswered, leftOut, unclaimed } = this;
    if (!unanswered.some(hasPending)) unclaimed.clear();
    this.shown = unanswered.length + leftOut.size > 0 ? described.copy() : described;
    this.shown.remove([...unclaimed]);
    for (const operation of unanswered) this.shown.apply(operation);
    for (const session of leftOut) this.shown.apply({ kind: 'breakOut', session });
    this.updated.notify();
    void this.send();
  }

  private async send(): Promise<void> {
    const [operation] = this.unanswered;
    if (this.sending || !operation || hasPending(operation)) return;
    this.sending = true;
    try {
      await this.client.call(REARRANGE, operation);
      this.unanswered.shift();
    } catch (error) {
      const closed = this.client.state.kind === 'closed';
      if (!closed && hasTrait(error, 'routine')) await pause(RETRY_MS);
      else if (this.unanswered.shift() && !closed)
        this.events.notice(`the window was not changed: ${messageOf(error)}`);
    }
    this.sending = false;
    this.update();
    this.events.changed();
  }
}
