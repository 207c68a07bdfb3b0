// Names new sessions, and keeps the names of sessions and of their workspaces in step.
import { Failure } from '../../protocol/failure';
import * as names from '../../protocol/names';
import type { Operation } from '../../protocol/workspace/operations';
import { leavesOf } from '../../protocol/workspace/split-tree';
import { membersOf, numberOf, type Placement, sessionsOf, type Workspace } from '../../protocol/workspace/workspace';
import type { Log } from '../log';
import type { EndedSessions } from '../session/saving/ended';
import { isLost } from '../session/saving/restore';
import type { Session } from '../session/session';
import type { Sessions } from '../session/sessions';
import type { Workspaces } from './workspaces';

export class Naming {
  constructor(
    private readonly sessions: Sessions,
    private readonly ended: EndedSessions,
    private readonly workspaces: Workspaces,
    private readonly log: Log,
    /** The number that names the next session that has neither a name nor a workspace. */
    public nextNumber = 0,
  ) {}

  /** A name for a session that was given none, such as `3`, `api/2` for a window, or `api/2.3` for a tile of it. */
  nameFor(placement: Placement | undefined): string {
    const { stored, running } = this.workspaces;
    const beside = placement && 'session' in placement ? placement.session : '';
    const workspace = placement?.kind === 'workspace' ? placement.name : stored.placeOf(beside)?.workspace.name;
    if (workspace === undefined) return this.firstFree(this.nextNumber, String);
    const place = running.placeOf(beside);
    if (placement?.kind === 'split' && place) {
      return this.firstFree(leavesOf(place.window.tree).length + 1, (n) => `${workspace}/${numberOf(place)}.${n}`);
    }
    if (placement?.kind === 'popup' || placement?.kind === 'job') return this.freeName(workspace, placement.kind);
    return this.firstFree((running.named(workspace)?.windows.length ?? 0) + 1, (n) => `${workspace}/${n}`);
  }

  /** Call it once a session has started under a name from `nameFor`. */
  noteUsed(name: string): void {
    if (!name.includes('/')) this.nextNumber = Number(name) + 1;
  }

  /**
   * A session that is alone in its workspace takes the workspace along. Any other moves only if its new name has another
   * workspace in it. `inWorkspace` reads a name of one word as a name within the session's workspace.
   */
  renameSession(session: Session, wanted: string, { inWorkspace = false }): void {
    const { stored, running } = this.workspaces;
    const typed = names.checkSessionName(wanted);
    const workspace = running.placeOf(session.id)?.workspace;
    const tiles = workspace?.windows.flatMap(({ tree }) => leavesOf(tree)) ?? [];
    const alone = tiles.length === 1 && tiles[0] === session.id;
    const name = inWorkspace && workspace && !alone && !typed.includes('/') ? `${workspace.name}/${typed}` : typed;
    if (name === session.name) return;
    this.setName(session, name);
    const target = names.workspaceNamedIn(name);
    if (!workspace || target === workspace.name || !(alone || name.includes('/'))) return;
    if (alone && !stored.named(target)) this.renameWorkspace(workspace, target);
    else this.workspaces.apply({ kind: 'move', session: session.id, wholeWindow: alone, workspace: target });
  }

  /** Also renames its sessions, ended ones included. If one of their new names is taken, it renames nothing. */
  renameWorkspace({ id, name: from }: Workspace, wanted: string): void {
    const { sessions, ended, workspaces } = this;
    const to = names.checkWorkspaceName(wanted);
    const workspace = workspaces.stored.get(id);
    if (to === from || !workspace) return;
    if (workspaces.stored.named(to))
      throw new Failure('exists', `there is a workspace ${to} already`, 'choose another name');
    const members = sessionsOf(workspace);
    const newName = ({ name }: { name: string }) => names.inRenamedWorkspace(name, from, to);
    const live = members.flatMap((member) => sessions.get(member) ?? []).filter((each) => newName(each) !== each.name);
    for (const session of live) sessions.checkFree(newName(session));
    for (const session of live) this.setName(session, newName(session));
    for (const record of members.flatMap((member) => ended.get(member) ?? [])) ended.rename(record.id, newName(record));
    workspaces.rename(workspace, to);
  }

  /** Applies an operation. A session that it moves to another workspace is renamed, if its name had the old one in it. */
  rearrange(operation: Operation): void {
    const { sessions, workspaces } = this;
    if (operation.kind === 'move') names.checkWorkspaceName(operation.workspace);
    const mover = operation.kind === 'split' ? operation.added : operation.kind === 'arrange' ? '' : operation.session;
    const before = workspaces.running.placeOf(mover);
    workspaces.apply(operation);
    for (const session of before ? membersOf(before.window).flatMap((id) => sessions.get(id) ?? []) : []) {
      const { workspace } = session.place;
      const from = before?.workspace.name;
      if (workspace === from || names.workspaceNamedIn(session.name) !== from) continue;
      this.setName(session, this.freeName(workspace, names.lastWordOf(session.name)));
    }
  }

  /** The closest name of another running session, or of a workspace that holds another session. Undefined if there is none. */
  async nearestTo({ id, name }: Session): Promise<string | undefined> {
    const workspaces = this.workspaces.stored.all().filter((each) => sessionsOf(each).some((member) => member !== id));
    const others = [...workspaces, ...this.sessions.all()].map((each) => each.name).filter((each) => each !== name);
    return others.length > 0 ? (await import('fastest-levenshtein')).closest(name, others) : undefined;
  }

  private setName(session: Session, name: string): void {
    const before = session.name;
    this.sessions.rename(session, name);
    this.workspaces.refresh(session.id);
    this.log.note(`session ${before} (${session.id}) is now ${name}`);
  }

  /** `WORKSPACE/WORD`, with a number after it if that name is taken. */
  private freeName(workspace: string, word: string): string {
    return this.firstFree(
      1,
      (n) => `${workspace}/${n === 1 ? word : `${Array.from(word).slice(0, 56).join('')}.${n}`}`,
    );
  }

  /** Skips the names of workspaces and of lost sessions, so that `mux -s 0` still finds the old one. */
  private firstFree(from: number, nameWith: (number: number) => string): string {
    const lost = this.ended.all().filter(isLost);
    const reserved = new Set([...lost, ...this.workspaces.stored.all()].map(({ name }) => name));
    let number = from;
    while (this.sessions.isTaken(nameWith(number)) || reserved.has(nameWith(number))) number++;
    return nameWith(number);
  }
}
