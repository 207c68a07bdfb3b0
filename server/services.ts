// The parts of a daemon that links and requests work with. daemon.ts puts them together.

import type { Lifecycle } from './lifecycle';
import type { Log } from './log';
import type { ChangeQueue } from './session/change-queue';
import type { Endings } from './session/endings';
import type { Saves } from './session/saving/saves';
import type { Sessions } from './session/sessions';
import type { Naming } from './workspace/naming';
import type { Workspaces } from './workspace/workspaces';

export interface Services {
  sessions: Sessions;
  changes: ChangeQueue;
  endings: Endings;
  saves: Saves;
  workspaces: Workspaces;
  naming: Naming;
  lifecycle: Lifecycle;
  log: Log;
  /** Brings each session's `ports` up to date. */
  ports: { refresh(): Promise<void> };
}
