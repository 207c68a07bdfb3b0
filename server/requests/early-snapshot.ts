// Gives a local `mux` the snapshot that its attach would begin with, where that is known without attaching.
import { ptySet } from '../../machine/processes/processes';
import { concat, lengthOf } from '../../protocol/bytes';
import { EARLY_SNAPSHOT, type EarlySnapshot } from '../../protocol/early-snapshot';
import { sameSize } from '../../protocol/fields';
import { EARLY_SNAPSHOT_MAX } from '../../protocol/limits';
import type { Responder } from '../../protocol/link/responder';
import { membersOf } from '../../protocol/workspace/workspace';
import type { Services } from '../services';
import { mostRecent } from '../session/clients/attach';
import { lostWith, sessionOfWorkspace } from '../session/clients/attach-workspace';
import { enclosingSessions, placeOf } from '../session/clients/nesting';
import type { Session } from '../session/session';
import { runSteps } from '../time-slicer';

/** Undefined unless the session runs. */
function wantedSession(name: string | undefined, services: Services): Session | undefined {
  const { sessions } = services;
  if (name === undefined) return mostRecent(sessions.all());
  const id = sessionOfWorkspace(name, services, { sees: () => true, mayRestore: true });
  return id === undefined ? sessions.lookUp(name) : sessions.get(id);
}

/** Whether its window has no split or popup, not even one that the attach would restore. */
function isAloneInWindow({ id }: Session, services: Services): boolean {
  const window = services.workspaces.running.placeOf(id)?.window;
  return window !== undefined && membersOf(window).length === 1 && lostWith(id, services).inWindow.length === 0;
}

function* snapshotOf(session: Session): Generator<void, EarlySnapshot | undefined> {
  const { id, name, model, log } = session;
  if (session.ended || session.frozen || model.backlog.slow || model.held) return undefined;
  const { chunks, history } = model.snapshot();
  const offset = log.end;
  session.markUsed();
  // An attachment must know of a seam in its terminal's scrollback, and learns of one only from its own snapshot.
  if (lengthOf(chunks) > EARLY_SNAPSHOT_MAX || model.seamAfter(-1) >= 0) return undefined;
  const parts: Uint8Array[] = [];
  for (const chunk of chunks) {
    parts.push(chunk.bytes());
    yield;
  }
  return { id, name, offset, bytes: concat(parts), history };
}

export function serveEarlySnapshot(responder: Responder, services: Services): void {
  responder.serve(EARLY_SNAPSHOT, async ({ name, size, ...place }, { signal }) => {
    const session = wantedSession(name, services);
    if (!session || !sameSize(size, session.model.size) || !isAloneInWindow(session, services)) return {};
    if (enclosingSessions(placeOf(place, false, ptySet()), services.sessions.all()).has(session.id)) return {};
    return { snapshot: await runSteps(snapshotOf(session), signal) };
  });
}
