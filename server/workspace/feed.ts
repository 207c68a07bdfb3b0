// Tells one client how the daemon's sessions are arranged.
//
// A change only notes a workspace's id, and the frame is made when the link has room. `flush` sends it at once instead,
// where it has to come before a reply or an `attached`.
import type { Link } from '../../protocol/link/link';
import { latestOnly } from '../../protocol/link/responder';
import { sessionsOf, withOnly } from '../../protocol/workspace/workspace';
import type { Grant } from '../access/grant';
import type { Workspaces } from './workspaces';

/** A new link gets its own session's workspace at once. The others follow after this long, behind its first screen. */
const OTHERS_DELAY_MS = 50;

export class WorkspaceFeed {
  /** The workspaces that the client has. */
  private readonly sent = new Set<number>();
  private readonly unsent = new Set<number>();
  private hasSentAll = false;

  constructor(
    private readonly link: Link,
    private readonly grant: Grant,
    private readonly workspaces: Workspaces,
    private readonly nameOf: (session: string) => string,
  ) {
    const sendSoon = latestOnly(link, () => this.flush());
    const changed = (ids: number[]) => {
      for (const id of ids) {
        if (this.sent.has(id) || workspaces.running.get(id)) this.unsent.add(id);
        else this.unsent.delete(id);
      }
      sendSoon();
    };
    const timer = setTimeout(() => {
      this.hasSentAll = true;
      this.send([...workspaces.running.all().flatMap(({ id }) => (this.sent.has(id) ? [] : id)), ...this.unsent], true);
    }, OTHERS_DELAY_MS);
    workspaces.events.on('change', changed);
    link.onClose(() => {
      clearTimeout(timer);
      workspaces.events.off('change', changed);
    });
  }

  /** Sends all that has changed, and this session's workspace if the client lacks it. */
  flush(session?: string): void {
    const own = session === undefined ? undefined : this.workspaces.running.placeOf(session)?.workspace.id;
    if (own !== undefined && !this.sent.has(own)) this.unsent.add(own);
    if (this.unsent.size > 0) this.send([...this.unsent]);
  }

  /** `always`: the frame is sent even if it has no workspace. */
  private send(ids: number[], always = false): void {
    const { running } = this.workspaces;
    this.unsent.clear();
    const existing = [...new Set(ids)].flatMap((id) => running.get(id) ?? []);
    const changed = existing.flatMap((workspace) => withOnly(workspace, this.grant.sees) ?? []);
    const visible = new Set(changed.map(({ id }) => id));
    const gone = ids.filter((id) => !visible.has(id) && this.sent.delete(id));
    for (const id of visible) this.sent.add(id);
    const names = changed.flatMap(sessionsOf).map((id): [string, string] => [id, this.nameOf(id)]);
    if (always || changed.length + gone.length > 0) {
      this.link.send('workspaces', 0, { changed, gone, names, complete: this.hasSentAll });
    }
  }
}
