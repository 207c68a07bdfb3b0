// Answers the requests of scripts. None of them attaches, so none has a part in a session's size or in who signs.
import { once } from 'node:events';
import { knownSockets } from '../../machine/known-sockets';
import type { Link } from '../../protocol/link';
import type { Request, Responder } from '../../protocol/responder';
import {
  CAPTURE,
  FIND,
  PRESS,
  RESUME_RUN,
  RUN,
  SEND,
  SOCKETS,
  TAIL,
  WAIT_EXIT,
  WAIT_IDLE,
} from '../../protocol/script';
import { keyText } from '../../terminal/input/encode';
import type { Session } from '../session/session';
import { noSuchSession, type Sessions } from '../session/sessions';
import { endedFailure, inspectShell, linesOf, nextChange, type } from './observe';
import type { Runs } from './runs';
import { tail } from './tail';

async function waitIdle(session: Session, { emit, signal }: Request<typeof WAIT_IDLE>) {
  emit({ id: session.id });
  for (; !session.ended; await nextChange(session, signal)) {
    const { state, mechanism } = inspectShell(session);
    if (state === 'idle') return { mechanism };
  }
  throw endedFailure(session);
}

/**
 * Replies with the status that `watching` gives, or else the one that the session has lately ended with. The daemon
 * stays until then, since it would leave with its last session, and that session's last output with it.
 */
async function untilExit(sessions: Sessions, handle: string, watching: Promise<number | null> | undefined) {
  const exitCode = watching ? await watching.finally(sessions.hold()) : sessions.endedStatus(handle);
  if (exitCode === undefined) throw noSuchSession(handle);
  return { exitCode };
}

async function waitExit(session: Session, { emit, signal }: Request<typeof WAIT_EXIT>): Promise<number | null> {
  emit({ id: session.id });
  return (await once(session.events, 'exit', { signal }))[0];
}

export function serveScript(responder: Responder, sessions: Sessions, runs: Runs, link: Link): void {
  responder.serve(FIND, ({ session }) => sessions.find(session).info());
  responder.serve(SOCKETS, () => ({ sockets: knownSockets() }));
  responder.serve(RUN, (params, request) => runs.start(params, request));
  responder.serve(RESUME_RUN, ({ token }, { signal }) => runs.resume(token, signal));
  responder.serve(SEND, ({ session, text, ...how }) => {
    type(sessions.find(session), text, how);
    return {};
  });
  responder.serve(PRESS, ({ session: handle, keys }) => {
    const session = sessions.find(handle);
    const { cursorKeys } = session.model.inputModes();
    type(session, keys.map((key) => keyText(key, cursorKeys)).join(''));
    return {};
  });
  responder.serve(CAPTURE, ({ session, ...how }) => linesOf(sessions.find(session), how));
  responder.serve(WAIT_IDLE, ({ session }, request) => waitIdle(sessions.find(session), request));
  responder.serve(WAIT_EXIT, ({ session }, request) => {
    const found = sessions.lookUp(session);
    return untilExit(sessions, session, found && waitExit(found, request));
  });
  responder.serve(TAIL, ({ session, since }, request) => {
    // Only a tail that was cut off has a claim on a session that has ended.
    const found = since === undefined ? sessions.find(session) : sessions.kept().find(({ id }) => id === session);
    return untilExit(sessions, session, found && tail(found, since, link, request));
  });
}
