// Answers the requests of scripts. None of them attaches, so none affects a session's size or who signs.
import { once } from 'node:events';
import { knownSockets } from '../../machine/registry';
import { socketsWithSaves } from '../../machine/session-records';
import { usageFailure } from '../../protocol/failure';
import type { Link } from '../../protocol/link';
import type { Request, Responder } from '../../protocol/responder';
import * as methods from '../../protocol/script';
import { encodeKey } from '../../terminal/input/encode';
import type { Lifecycle } from '../lifecycle';
import { SerialQueue } from '../serial-queue';
import { freshInfo } from '../session/listing';
import { capture } from '../session/read-lines';
import type { Session } from '../session/session';
import { noSuchSession, type Sessions } from '../session/sessions';
import { endedFailure, inspectShell, nextChange, type } from './observe';
import type { Runs } from './runs';
import { tail } from './tail';
import { tell } from './tell';

async function waitIdle(session: Session, { emit, signal }: Request<typeof methods.WAIT_IDLE>) {
  emit({ id: session.id });
  for (; !session.ended; await nextChange(session, signal)) {
    const { state, mechanism } = await inspectShell(session);
    if (state === 'idle') return { mechanism };
  }
  throw endedFailure(session);
}

async function waitExit(session: Session, { emit, signal }: Request<typeof methods.WAIT_EXIT>): Promise<number | null> {
  emit({ id: session.id });
  return (await once(session.events, 'exit', { signal }))[0];
}

function keyText(name: string, cursorKeys: boolean): string {
  const text = encodeKey(name, cursorKeys);
  if (text) return text;
  throw usageFailure(`"${name.slice(0, 40)}" is not a key`, 'write one such as C-c, Enter or Up, or use `muxa send`');
}

export function serveScript(
  responder: Responder,
  link: Link,
  { sessions, runs, lifecycle }: { sessions: Sessions; runs: Runs; lifecycle: Lifecycle },
): void {
  /**
   * Replies with the status that `watching` gives, or else with the one that the session has lately ended with. The
   * daemon is held meanwhile, or it would exit with its last session before the reply was sent.
   */
  const untilExit = async (handle: string, watching: Promise<number | null> | undefined) => {
    const exitCode = watching ? await watching.finally(lifecycle.hold()) : sessions.endedStatus(handle);
    if (exitCode === undefined) throw noSuchSession(handle);
    return { exitCode };
  };

  // One at a time, so that a link holds at most one history in memory.
  const captures = new SerialQueue();
  responder.serve(methods.FIND, ({ session }) => freshInfo(sessions.find(session)));
  responder.serve(methods.SOCKETS, ({ saved }) => ({
    sockets: [...knownSockets(), ...(saved ? socketsWithSaves() : [])],
  }));
  responder.serve(methods.RUN, (params, request) => runs.start(params, request));
  responder.serve(methods.RESUME_RUN, ({ token }, { signal }) => runs.resume(token, signal));
  responder.serve(methods.SEND, ({ session, text, ...how }) => type(sessions.find(session), text, how));
  // One at a time, so that a link's messages keep their order.
  const messages = new SerialQueue();
  responder.serve(methods.TELL, ({ session, text }, { signal }) =>
    messages.run(() => tell(sessions.find(session), text, signal)),
  );
  responder.serve(methods.PRESS, ({ session: handle, keys }) => {
    const session = sessions.find(handle);
    const { cursorKeys } = session.model.state.inputModes();
    type(session, keys.map((key) => keyText(key, cursorKeys)).join(''));
  });
  responder.serve(methods.CAPTURE, (params, { signal }) =>
    captures.run(() => capture(sessions.find(params.session), params, signal)),
  );
  responder.serve(methods.WAIT_IDLE, ({ session }, request) => waitIdle(sessions.find(session), request));
  responder.serve(methods.WAIT_EXIT, ({ session }, request) => {
    const found = sessions.lookUp(session);
    return untilExit(session, found && waitExit(found, request));
  });
  responder.serve(methods.TAIL, ({ session, since }, request) => {
    // Only a tail that is resuming may read a session that has ended.
    const found = since === undefined ? sessions.find(session) : sessions.kept().find(({ id }) => id === session);
    return untilExit(session, found && tail(found, since, link, request));
  });
}
