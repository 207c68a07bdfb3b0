// Answers the requests about ended sessions.

import pLimit from 'p-limit';
import { Failure, SEE_LOG } from '../../protocol/failure';
import type { Responder } from '../../protocol/link/responder';
import { checkSessionName } from '../../protocol/names';
import * as methods from '../../protocol/requests';
import { CAPTURE_ENDED } from '../../protocol/script';
import { hasTags, type SessionInfo } from '../../protocol/session';
import { sessionsOf } from '../../protocol/workspace/workspace';
import type { Peer } from '../link/peer';
import type { Services } from '../services';
import { capture } from '../session/output/read-lines';
import { openModel } from '../session/saving/replay';
import { describeProblem, isLost } from '../session/saving/restore';
import { tagMismatch } from '../session/sessions';

export function serveEndedList(
  responder: Responder,
  { grant, readOnly }: Peer,
  { saves: { ended }, workspaces }: Services,
): void {
  responder.serve(methods.ENDED, () => ({
    ended: ended
      .all()
      .filter(({ id }) => grant.sees(id))
      .map((record) => ended.describe(record, workspaces.stored.placeOf(record.id)?.workspace.name)),
    damaged: readOnly ? [] : ended.damaged,
  }));
}

export function serveEnded(responder: Responder, peer: Peer, services: Services): void {
  const { sessions, changes, workspaces } = services;
  const { ended } = services.saves;
  // One at a time, so that a link holds at most one history in memory.
  const captures = pLimit(1);
  responder.serve(CAPTURE_ENDED, (params, { signal }) =>
    captures(async () => {
      const record = ended.find(params.session);
      const { saved, problem } = await ended.output(record);
      const [cause, advice = 'restore the session without it'] = saved ? [] : describeProblem(problem, ended, record);
      if (cause) throw new Failure('no_such_session', `session ${record.name} cannot be read: ${cause}`, advice);
      const captured = await capture({ model: await openModel(record, saved) }, params, signal);
      if (!params.preview) ended.clearAttention(record.id);
      return captured;
    }),
  );

  responder.serve(methods.RESTORE, ({ session, name, workspace, launch }, { signal }) =>
    changes.inSeries(async () => {
      peer.askedForSession = true;
      const restored: SessionInfo[] = [];
      const members = workspace === undefined ? undefined : sessionsOf(workspaces.find(workspace));
      const lost = ended.all().filter((record) => isLost(record) && (members?.includes(record.id) ?? true));
      // Each takes a turn of its own, so that no attach waits behind hundreds.
      for (const { id } of session === undefined ? lost : [ended.find(session)]) {
        await changes.inTurn(async (turn) => {
          const record = session === undefined ? ended.lookUp(id) : ended.find(id);
          if (!record || (session === undefined && sessions.isTaken(record.name))) return;
          const named =
            session === undefined || name === undefined ? record : { ...record, name: checkSessionName(name) };
          restored.push(
            (await turn.restore(named, { launch, size: record.size, inherited: peer.grant.origin })).info(),
          );
        });
      }
      return { restored };
    }, signal),
  );

  responder.serve(methods.FORGET, async ({ session, tags }) => {
    const record = ended.find(session);
    if (!hasTags(record, tags)) throw tagMismatch(record, tags);
    if (await ended.erase(record.id)) return { id: record.id };
    throw new Failure('failed', `the files of session ${record.name} could not be erased`, SEE_LOG);
  });
}
