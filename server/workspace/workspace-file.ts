// Keeps the daemon's workspaces in a file beside its saved sessions, so that they outlast a reboot.
// An upgrade and the journal carry them in the daemon's own state instead.

import { rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import * as v from 'valibot';
import { writePrivate } from '../../machine/files';
import { claimSavesFolder } from '../../machine/saved/folder';
import { readWorkspaces, StoredWorkspaces, workspacesPath, workspacesText } from '../../machine/saved/workspaces';
import type { SplitCopy } from '../../protocol/workspace/split-tree';
import { sessionsOf } from '../../protocol/workspace/workspace';
import { replaceFile } from '../session/saving/durable';
import { RETRY_MS } from '../session/saving/ended';
import { SAVE_MS } from '../session/saving/saver';
import type { Saves } from '../session/saving/saves';
import type { Sessions } from '../session/sessions';
import type { Workspaces } from './workspaces';

export const SavedWorkspaces = v.object({
  arrangement: v.optional(StoredWorkspaces),
  /** `stale`: the workspaces have changed since the file was written. */
  workspaceFile: v.optional(v.picklist(['unread', 'stale', 'current'])),
});
type SavedWorkspaces = v.InferOutput<typeof SavedWorkspaces>;

export class WorkspaceFile {
  /** The splits that came with running sessions from a daemon of format 1. */
  readonly inheritedCopies: SplitCopy[] = [];
  private state: NonNullable<SavedWorkspaces['workspaceFile']>;
  private timer: NodeJS.Timeout | undefined;
  private readonly path: string;

  constructor(
    private readonly workspaces: Workspaces,
    private readonly sessions: Sessions,
    private readonly saves: Saves,
    saved?: SavedWorkspaces,
  ) {
    this.path = workspacesPath(saves.files.folder);
    this.state = saved?.workspaceFile ?? 'unread';
    workspaces.events.on('change', () => {
      if (this.state === 'current') this.state = 'stale';
      // A restored session is saved meanwhile, so the file never names a session that is not on disk.
      this.syncAfter(SAVE_MS.first);
    });
  }

  save(): SavedWorkspaces {
    return { arrangement: this.workspaces.save(), workspaceFile: this.state };
  }

  /** Call it once the ended sessions are loaded. */
  start(): void {
    if (this.state !== 'unread') this.matchSessions();
    void this.sync();
  }

  /** The daemon is about to exit, and no other takes over. */
  flush(): void {
    if (this.state !== 'stale') return;
    if (this.saves.keepsNothing || this.isEmpty) rmSync(this.path, { force: true });
    else writePrivate(this.path, this.text());
    this.state = 'current';
  }

  private get isEmpty(): boolean {
    return this.workspaces.stored.all().length === 0;
  }

  /** Reads the file, or writes it, if that is due. It retries by itself. */
  private async sync(): Promise<void> {
    const { files } = this.saves;
    try {
      if (this.state === 'unread') this.read();
      if (this.state === 'stale') await files.run('workspaces', () => this.write());
    } catch (error) {
      files.report(error);
    }
    if (this.state !== 'current') this.syncAfter(RETRY_MS);
  }

  private syncAfter(ms: number): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      if (this.saves.held()) this.syncAfter(ms);
      else void this.sync();
    }, ms).unref();
  }

  /** Without the file, each split that format 1 stored becomes a window. Of its copies, the highest version holds. */
  private read(): void {
    const { saves, workspaces } = this;
    const stored = readWorkspaces(saves.files.folder);
    if (stored) workspaces.addStored(stored);
    this.matchSessions();
    const copies = stored ? [] : [...this.inheritedCopies, ...saves.ended.all().flatMap(({ split }) => split ?? [])];
    for (const { tree } of copies.sort((a, b) => a.version - b.version))
      workspaces.arrangeStored({ kind: 'arrange', tree });
    this.state = stored || !this.isEmpty ? 'stale' : 'current';
  }

  /** The file and the journal may be a moment behind the sessions. This gives each a place, and frees those of others. */
  private matchSessions(): void {
    const { sessions, saves, workspaces } = this;
    const ended = saves.ended.all().filter(({ superseded }) => !superseded);
    for (const record of ended.sort((a, b) => a.createdAt - b.createdAt)) workspaces.add(record);
    // While some records cannot be read, a session that is not known may still be on disk.
    if (saves.ended.unread) return;
    const placed = workspaces.stored.all().flatMap(sessionsOf);
    workspaces.remove(placed.filter((id) => !sessions.get(id) && !saves.ended.get(id)));
  }

  private async write(): Promise<void> {
    const mode = await this.saves.readMode();
    const text = this.text();
    if (mode === 'off' || this.isEmpty) await rm(this.path, { force: true });
    else {
      claimSavesFolder(this.saves.files.folder);
      await replaceFile(this.path, text, { keepOld: false });
    }
    if (text === this.text()) this.state = 'current';
  }

  private text(): string {
    return workspacesText(this.workspaces.save());
  }
}
