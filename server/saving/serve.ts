// Answers the requests about ended sessions.
import { describeRecord } from '../../machine/session-records';
import { Failure } from '../../protocol/failure';
import * as methods from '../../protocol/requests';
import type { Responder } from '../../protocol/responder';
import { CAPTURE_ENDED } from '../../protocol/script';
import { hasTags, type SessionInfo } from '../../protocol/session';
import type { Peer } from '../peer';
import { SerialQueue } from '../serial-queue';
import { capture } from '../session/read-lines';
import { type Sessions, tagMismatch } from '../session/sessions';
import { openModel, restore } from './restore';

export function serveEndedList(responder: Responder, { grant, readOnly }: Peer, { saves: { ended } }: Sessions): void {
  responder.serve(methods.ENDED, () => ({
    ended: ended
      .all()
      .filter(({ id }) => grant.sees(id))
      .map(describeRecord),
    damaged: readOnly ? [] : ended.damaged,
  }));
}

export function serveEnded(responder: Responder, peer: Peer, sessions: Sessions): void {
  const { ended } = sessions.saves;

  // One at a time, so that a link holds at most one history in memory.
  const captures = new SerialQueue();
  responder.serve(CAPTURE_ENDED, (params, { signal }) =>
    captures.run(async () => {
      const record = ended.find(params.session);
      const saved = await ended.output(record);
      const damaged = !saved && ended.outputPath(record);
      if (damaged) {
        throw new Failure('no_such_session', `the output in ${damaged} is damaged`, 'restore the session without it');
      }
      return capture({ model: await openModel(record, saved) }, params, signal);
    }),
  );

  responder.serve(methods.RESTORE, ({ session, launch }, { signal }) =>
    sessions.serially(async () => {
      signal.throwIfAborted();
      peer.askedForSession = true;
      const restored: SessionInfo[] = [];
      const lost = () => ended.all().filter(({ end }) => end.reason === 'lost');
      for (const record of session === undefined ? lost() : [ended.find(session)]) {
        if (session === undefined && sessions.isTaken(record.name)) continue;
        restored.push(
          (await restore(sessions, record, { launch, size: record.size, inherited: peer.grant.origin })).info(),
        );
      }
      return { restored };
    }),
  );

  responder.serve(methods.FORGET, async ({ session, tags }) => {
    const record = ended.find(session);
    if (!hasTags(record, tags)) throw tagMismatch(record, tags);
    if (await ended.erase(record.id)) return { id: record.id };
    throw new Failure('failed', `the files of session ${record.name} could not be erased`, 'see `muxd log`');
  });
}
