// Answers the requests of scripts. None of them attaches, so none has a part in a session's size or in who signs.
import { once } from 'node:events';
import { knownSockets } from '../../machine/sockets';
import { codeOf } from '../../protocol/failure';
import type { Link } from '../../protocol/link';
import type { Request, Responder } from '../../protocol/responder';
import { CAPTURE, FIND, PRESS, RUN, SEND, SOCKETS, TAIL, WAIT_EXIT, WAIT_IDLE } from '../../protocol/script';
import type { Session } from '../session/session';
import type { Sessions } from '../session/sessions';
import { keyText } from './keys';
import { endedFailure, linesOf, look, nextChange } from './observe';
import { run } from './run';
import { tail } from './tail';
import { type } from './typing';

async function waitIdle(session: Session, { emit, signal }: Request<typeof WAIT_IDLE>) {
  emit({ id: session.id });
  for (; !session.ended; await nextChange(session, signal)) {
    const { state, mechanism } = look(session);
    if (state === 'idle') return { mechanism };
  }
  throw endedFailure(session);
}

async function waitExit(sessions: Sessions, handle: string, { emit, signal }: Request<typeof WAIT_EXIT>) {
  try {
    const session = sessions.find(handle);
    emit({ id: session.id });
    const [exitCode] = await once(session.events, 'exit', { signal });
    return { exitCode };
  } catch (error) {
    const exitCode = codeOf(error) === 'no_such_session' ? sessions.endedStatus(handle) : undefined;
    if (exitCode === undefined) throw error;
    return { exitCode };
  }
}

export function serveScript(responder: Responder, sessions: Sessions, link: Link): void {
  responder.serve(FIND, ({ session }) => sessions.find(session).info());
  responder.serve(SOCKETS, () => ({ sockets: knownSockets() }));
  responder.serve(RUN, (params, { signal }) => run(sessions.find(params.session), params, signal));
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
  responder.serve(WAIT_EXIT, ({ session }, request) => waitExit(sessions, session, request));
  responder.serve(TAIL, async ({ session }, request) => {
    const ended = tail(sessions.find(session), link, request);
    // The daemon would leave with its last session, and that session's last output with it.
    return { exitCode: await ended.finally(sessions.hold()) };
  });
}
