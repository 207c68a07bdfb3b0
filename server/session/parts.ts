// What a session is made from, whether it is new or carried over from another daemon.
import type { ProcessIdentity } from '../../machine/processes';
import type { Size } from '../../protocol/fields';
import type { SavedModel } from '../../terminal/model';
import type { AgentSocket } from '../agent/socket';
import type { Shell } from '../shell/shell';
import type { OutputLog } from './output-log';
import type { PtyHandle } from './pty';
import type { ResumeStates } from './resume';

/** What a session is, apart from anything that changes while it runs. */
export interface SessionFacts {
  id: string;
  name: string;
  command: string[];
  tags: Record<string, string>;
  createdAt: number;
  history: number;
  leader: ProcessIdentity;
  /** The daemon that started it, which alone can learn its exit status. */
  parent: ProcessIdentity;
}

export interface SessionParts {
  facts: SessionFacts;
  handle: PtyHandle;
  size: Size;
  shell: Shell;
  /** Without one, `warning` says why. */
  agent: AgentSocket | undefined;
  warning?: string;
  /** For a session that is carried over from another daemon. */
  saved?: { model: SavedModel; log: OutputLog; seats: ResumeStates; usedAt: number; resizedAt: number };
}
