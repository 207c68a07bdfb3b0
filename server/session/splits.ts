// The daemon's splits.
//
// Each session saves its own copy of its split with the rest of its state, so a split outlasts whatever its sessions do.
// A session that has ended keeps its place for as long as it can be restored, and is left out of what clients are shown.
import { keepOnly, leaf, leavesOf, type SavedSplit, SplitSet, type SplitTree } from '../../protocol/split-tree';

export interface SplitMember {
  /** `shown` has only the sessions that run. */
  setSplit(saved: SavedSplit, shown: SplitTree | undefined): void;
}

export class Splits {
  private readonly set = new SplitSet();
  private version = 0;

  constructor(private readonly live: ReadonlyMap<string, SplitMember>) {}

  /** Takes the copies of all sessions, running and ended. */
  load(sessions: { id: string; split?: SavedSplit }[]): void {
    const known = new Set(sessions.map(({ id }) => id));
    const copies = sessions.flatMap(({ split }) => split ?? []).sort((a, b) => a.version - b.version);
    for (const { version, tree } of copies) {
      const kept = keepOnly(tree, (id) => known.has(id));
      if (kept) this.set.arrange(kept);
      this.version = version;
    }
    this.publish([...known].filter((id) => this.set.of(id)));
  }

  /** The sessions of this one's split, ended ones included. */
  membersWith(id: string): string[] {
    return leavesOf(this.set.of(id) ?? leaf(id));
  }

  /** Any session in it that has ended meanwhile is left out. */
  arrange(tree: SplitTree): void {
    const running = keepOnly(tree, (id) => this.live.has(id));
    if (running) this.publish(this.set.arrange(running));
  }

  restored(id: string, as: string): void {
    this.publish(this.set.replace(id, as));
  }

  /** It has ended, and can be restored. */
  hide(id: string): void {
    this.publish(this.membersWith(id));
  }

  remove(id: string): void {
    this.publish(this.set.arrange(leaf(id)));
  }

  private publish(ids: string[]): void {
    // By the clock, since a daemon does not always see every copy that an earlier one saved.
    this.version = Math.max(this.version + 1, Date.now());
    for (const id of ids) {
      const tree = this.set.of(id) ?? leaf(id);
      const shown = keepOnly(tree, (each) => this.live.has(each));
      this.live.get(id)?.setSplit({ version: this.version, tree }, shown && 'axis' in shown ? shown : undefined);
    }
  }
}
