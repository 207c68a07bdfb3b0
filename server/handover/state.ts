// What one daemon hands to the next: its own state, then each session's. Each part saves and restores its own fields.
// A later version must read this, so fields are only ever added.
import * as v from 'valibot';
import { count } from '../../protocol/fields';
import { SavedNetwork } from '../access/network';
import { SavedAgentFolder } from '../agent/folder';
import { SavedLifecycle } from '../lifecycle';
import { SavedRun } from '../script/run';
import { SavedSession } from '../session/saved';
import { SavedSessions } from '../session/sessions';

export const HANDOVER_FORMAT = 1;

export const SavedDaemon = v.object({
  format: v.literal(HANDOVER_FORMAT),
  pid: count,
  socket: v.string(),
  foreground: v.boolean(),
  ...SavedLifecycle.entries,
  ...SavedAgentFolder.entries,
  ...SavedSessions.entries,
  ...SavedNetwork.entries,
});
export type SavedDaemon = v.InferOutput<typeof SavedDaemon>;

export const SavedSessionAndRun = v.object({ ...SavedSession.entries, run: v.optional(SavedRun) });
export type SavedSessionAndRun = v.InferOutput<typeof SavedSessionAndRun>;
