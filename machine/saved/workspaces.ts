// The file that says how a daemon's sessions are arranged. server/workspace/workspace-file.ts keeps it current.
import { join } from 'node:path';
import * as v from 'valibot';
import { ignoringErrors } from '../../protocol/failure';
import { count, dictionary, Size } from '../../protocol/fields';
import { Workspace } from '../../protocol/workspace/workspace';
import { readText } from '../files';

const FORMAT = 1;

const note = { number: count, options: dictionary };

/** What tmux's commands know of each workspace, window and session beyond the arrangement, by its id in mux. */
export const TmuxNotes = v.object({
  workspaces: v.record(
    v.string(),
    v.object({
      ...note,
      /** A name that mux does not allow. It holds while the workspace has the name that was made of it. */
      name: v.optional(v.object({ tmux: v.string(), mux: v.string() })),
      cwd: v.string(),
      createdAt: count,
      /** The numbers of the windows that were current before, the latest first. */
      earlier: v.array(count),
    }),
  ),
  windows: v.record(
    v.string(),
    v.object({
      ...note,
      /** The id of the workspace in which it has this index. */
      workspace: count,
      index: count,
      size: Size,
      /** A tmux command has laid it out, so its sessions take their sizes from it while no client shows them. */
      sized: v.optional(v.boolean()),
      zoomed: v.optional(v.boolean()),
      /** The numbers of the panes that were active before, the latest first. */
      earlier: v.array(count),
      /** The name of the last preset layout. */
      preset: v.optional(v.string()),
      /** The layout string from before the last `select-layout`. */
      undo: v.optional(v.string()),
    }),
  ),
  sessions: v.record(v.string(), v.object(note)),
});
export type TmuxNotes = v.InferOutput<typeof TmuxNotes>;

export const StoredWorkspaces = v.object({
  workspaces: v.array(Workspace),
  nextIds: v.object({ workspace: count, window: count }),
  tmux: v.optional(TmuxNotes),
});
export type StoredWorkspaces = v.InferOutput<typeof StoredWorkspaces>;

const WorkspacesFile = v.object({ format: v.literal(FORMAT), ...StoredWorkspaces.entries });

export function workspacesPath(folder: string): string {
  return join(folder, 'workspaces');
}

export function workspacesText(stored: StoredWorkspaces): string {
  return `${JSON.stringify({ format: FORMAT, ...stored })}\n`;
}

/** A damaged file counts as missing, which costs only the arrangement. Throws where the file cannot be read. */
export function readWorkspaces(folder: string): StoredWorkspaces | undefined {
  const text = readText(workspacesPath(folder));
  return ignoringErrors(() => v.parse(WorkspacesFile, JSON.parse(text ?? '')));
}
