// What one daemon hands to the next: its own state, then each session's. Each part saves and restores its own fields.
// A later version must read this, so fields are only ever added.

import * as v from 'valibot';
import { count } from '../../protocol/fields';
import { type Params, UPGRADE } from '../../protocol/requests';
import { SavedNetwork } from '../access/network';
import { SavedAgentFolder } from '../agent/folder';
import { SavedLifecycle } from '../lifecycle';
import { SavedEndings } from '../session/endings';
import { SavedSession } from '../session/saved';
import { SavedRun } from '../session/saved-run';
import { SavedSaves } from '../session/saving/saves';
import { SavedSigning } from '../signing/signing';
import { SavedTmux } from '../tmux/state';
import { SavedWorkspaces } from '../workspace/workspace-file';

export const HANDOVER_FORMAT = 1;

/** How many earlier daemons' installations are remembered, for the keeper to fall back on. */
export const EARLIER_INSTALLATIONS_MAX = 3;

export type Installation = Params<typeof UPGRADE>;

export const SavedDaemon = v.object({
  format: v.literal(HANDOVER_FORMAT),
  pid: count,
  socket: v.string(),
  foreground: v.boolean(),
  ...SavedLifecycle.entries,
  ...SavedAgentFolder.entries,
  ...SavedEndings.entries,
  ...SavedSaves.entries,
  ...SavedWorkspaces.entries,
  ...SavedSigning.entries,
  ...SavedTmux.entries,
  /** The number that names the next session that is created without a name. */
  nextNumber: count,
  /** How many saved sessions follow. */
  sessions: count,
  /** This daemon's installation, and then those of the daemons before it. */
  installations: v.optional(v.array(UPGRADE.params), []),
  ...SavedNetwork.entries,
});
export type SavedDaemon = v.InferOutput<typeof SavedDaemon>;

export const SavedSessionAndRun = v.object({ ...SavedSession.entries, run: v.optional(SavedRun) });
export type SavedSessionAndRun = v.InferOutput<typeof SavedSessionAndRun>;
