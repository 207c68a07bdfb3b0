// A client's copy of one daemon's splits.
//
// A change shows at once, and is then sent. What the daemon says meanwhile is older than that change, so it is set aside
// until the daemon has answered. By then the daemon has said how things stand after it.
import { hasTrait, messageOf } from '../../../protocol/failure';
import { ARRANGE } from '../../../protocol/requests';
import { keepOnly, leaf, leavesOf, SplitSet, type SplitTree } from '../../../protocol/split-tree';
import { Condition, pause } from '../../../protocol/wait';
import type { Client } from '../../core/client';

/** Between two tries, where the link was lost under the first. */
const RETRY_MS = 100;

/** Stands in a tree for a session that has been asked for. No daemon's id has this form. */
export const pendingId = (serial: number) => `+${serial}`;
const isPending = (id: string) => id.startsWith('+');

export class HostSplits {
  private readonly set = new SplitSet();
  /** Sessions that this client cannot show, such as one that it runs inside. */
  private readonly leftOut = new Set<string>();
  /** A member of each split that has changed here. */
  private readonly unsent = new Set<string>();
  private sending = false;
  private readonly heard = new Map<string, SplitTree | undefined>();
  private readonly answered = new Condition();

  constructor(
    private readonly client: Client,
    private readonly events: { changed(): void; notice(text: string): void },
  ) {}

  of(id: string): SplitTree | undefined {
    return this.set.of(id);
  }

  /** The daemon has described this session's split. */
  hear(id: string, tree: SplitTree | undefined): void {
    this.heard.delete(id);
    this.heard.set(id, tree);
    this.leftOut.delete(id);
    this.applyHeard();
  }

  /** With a leaf, it sets that session apart. */
  change(tree: SplitTree): void {
    this.set.arrange(tree);
    this.unsent.add(leavesOf(tree).find((id) => !isPending(id)) ?? '');
    void this.send();
  }

  started(pending: string, id: string): void {
    if (this.set.replace(pending, id).length > 0) this.unsent.add(id);
    void this.send();
  }

  /** Takes it out of its split here, and not in the daemon. */
  leaveOut(id: string): void {
    if (!this.set.of(id)) return;
    this.leftOut.add(id);
    this.set.arrange(leaf(id));
    void this.send();
  }

  /** Resolves when the daemon has every change. */
  saved(): Promise<void> {
    return this.answered.until(() => !this.sending && this.unsent.size === 0);
  }

  /** One at a time, so that a drag sends only as many as the link takes. */
  private async send(): Promise<void> {
    const treeOf = (id: string) => this.set.of(id) ?? leaf(id);
    const id = [...this.unsent].find((each) => !leavesOf(treeOf(each)).some(isPending));
    if (this.sending || id === undefined) return;
    const tree = treeOf(id);
    for (const member of leavesOf(tree)) this.unsent.delete(member);
    this.sending = true;
    await this.client.call(ARRANGE, { tree }).catch((error) => {
      if (this.client.state.kind === 'closed') return undefined;
      if (!hasTrait(error, 'routine')) return this.events.notice(`the split was not kept: ${messageOf(error)}`);
      this.unsent.add(id);
      return pause(RETRY_MS);
    });
    this.sending = false;
    void this.send();
    this.applyHeard();
    this.answered.notify();
    this.events.changed();
  }

  private applyHeard(): void {
    if (this.sending || this.unsent.size > 0) return;
    const isShown = (id: string) => !this.leftOut.has(id) && !isPending(id);
    for (const [id, tree] of this.heard) this.set.arrange((tree && keepOnly(tree, isShown)) ?? leaf(id));
    this.heard.clear();
  }
}
