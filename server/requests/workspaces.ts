// Answers the requests that rearrange sessions, and those about a whole workspace.

import type { Responder } from '../../protocol/link/responder';
import * as methods from '../../protocol/requests';
import { sessionsOf } from '../../protocol/workspace/workspace';
import type { Peer } from '../link/peer';
import type { Services } from '../services';

export function serveWorkspaces(responder: Responder, peer: Peer, services: Services): void {
  const { sessions, changes, workspaces, naming, saves } = services;

  responder.serve(methods.REARRANGE, (operation, { signal }) =>
    changes.inTurn(() => {
      naming.rearrange(operation);
      peer.workspaceFeed?.flush();
    }, signal),
  );

  responder.serve(methods.RENAME_WORKSPACE, ({ workspace, name }, { signal }) =>
    changes.inTurn(() => {
      const found = workspaces.find(workspace);
      naming.renameWorkspace(found, name);
      peer.workspaceFeed?.flush();
      const members = sessionsOf(found).flatMap((id) => sessions.get(id) ?? saves.ended.get(id) ?? []);
      return { sessions: members.map(({ id, name }) => ({ id, name })) };
    }, signal),
  );

  responder.serve(methods.KILL_WORKSPACE, async ({ workspace, from }, { signal }) => {
    const kills = await changes.inTurn((turn) => {
      const members = sessionsOf(workspaces.find(workspace));
      // The workspace goes first. Otherwise a client whose session has ended would turn to one that is about to.
      workspaces.remove(members);
      return members.map((id) => {
        const session = sessions.get(id);
        const order = { client: peer.client, fromInside: from !== undefined && members.includes(from) };
        return session ? turn.kill(session, order).done : saves.ended.erase(id);
      });
    }, signal);
    await Promise.all(kills);
  });
}
