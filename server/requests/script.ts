// Answers the requests of scripts. None of them attaches, so none affects a session's size or who signs.

import { once } from 'node:events';
import pLimit from 'p-limit';
import { knownSockets } from '../../machine/registry';
import { socketsWithSaves } from '../../machine/saved/records';
import { usageFailure } from '../../protocol/failure';
import type { Link } from '../../protocol/link/link';
import type { Request, Responder } from '../../protocol/link/responder';
import * as methods from '../../protocol/script';
import { within } from '../../protocol/wait';
import { encodeKey } from '../../terminal/input/encode';
import { endedFailure, nextChange, type } from '../script/observe';
import { resumeWith } from '../script/resume';
import type { Runs } from '../script/runs';
import { tail } from '../script/tail';
import { tell } from '../script/tell';
import type { Services } from '../services';
import { hasRead, SEEN_MS } from '../session/clients/link-read';
import { capture } from '../session/output/read-lines';
import { freshInfo } from '../session/refresh';
import type { Session } from '../session/session';
import { noSuchSession } from '../session/sessions';

async function waitIdle(session: Session, { emit, signal }: Request<typeof methods.WAIT_IDLE>) {
  emit({ id: session.id });
  for (; !session.ended; await nextChange(session, signal)) {
    const { state, settled, mechanism } = await session.activity.inspect();
    if (state === 'idle' && settled) return { mechanism };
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
  throw usageFailure(`"${name.slice(0, 40)}" is not a key`, [
    'write one such as C-c, Enter or Up, or use ',
    ['muxa', 'send'],
  ]);
}

/** Typing into a session answers whatever it wanted attention for. */
function answer(session: Session, ...input: [text: string, how?: { paste: boolean; enter: boolean }]): void {
  type(session, ...input);
  session.attention.clear();
}

export function serveScript(
  responder: Responder,
  link: Link,
  { sessions, endings, lifecycle }: Services,
  runs: Runs,
): void {
  /**
   * Replies with the status that `watching` gives, or else with the one that the session has lately ended with. The
   * daemon is held meanwhile, or it would exit with its last session before the reply was sent.
   */
  const untilExit = async (handle: string, watching: Promise<number | null> | undefined) => {
    const exitCode = watching ? await watching.finally(lifecycle.hold()) : endings.statusOf(handle);
    if (exitCode === undefined) throw noSuchSession(handle);
    return { exitCode };
  };

  // One at a time, so that a link holds at most one history in memory.
  const captures = pLimit(1);
  responder.serve(methods.FIND, ({ session }) => freshInfo(sessions.find(session)));
  responder.serve(methods.SOCKETS, ({ saved }) => ({
    sockets: [...knownSockets(), ...(saved ? socketsWithSaves() : [])],
  }));
  const isAwake = () => hasRead(link, SEEN_MS);
  /** By session id: what tells a tail's watcher that its reader has seen the end. */
  const confirmations = new Map<string, () => void>();
  const awaitConfirmation = async (id: string) => {
    const confirmed = await within(SEEN_MS, new Promise<true>((resolve) => confirmations.set(id, () => resolve(true))));
    confirmations.delete(id);
    return confirmed === true;
  };

  responder.serve(methods.RUN, (params, request) => {
    endings.watch(sessions.find(params.session), isAwake, request.signal);
    return runs.start(params, request);
  });
  responder.serve(methods.RESUME_RUN, ({ token }, { signal }) => runs.resume(token, signal));
  responder.serve(methods.SEND, ({ session, text, ...how }) => answer(sessions.find(session), text, how));
  responder.serve(methods.RESUME_WITH, (params) => resumeWith(sessions.find(params.session), params));
  // One at a time, so that a link's messages keep their order.
  const messages = pLimit(1);
  responder.serve(methods.TELL, ({ session, text }, { signal }) =>
    messages(() => tell(sessions.find(session), text, signal)),
  );
  responder.serve(methods.PRESS, ({ session: handle, keys }) => {
    const session = sessions.find(handle);
    const { cursorKeys } = session.model.state.inputModes();
    answer(session, keys.map((key) => keyText(key, cursorKeys)).join(''));
  });
  responder.serve(methods.CAPTURE, (params, { signal }) =>
    captures(() => capture(sessions.find(params.session), params, signal)),
  );
  responder.serve(methods.WAIT_IDLE, ({ session }, request) => waitIdle(sessions.find(session), request));
  responder.serve(methods.WAIT_EXIT, ({ session, keep }, request) => {
    const found = sessions.lookUp(session);
    if (found && !keep) endings.watch(found, isAwake, request.signal);
    return untilExit(session, found && waitExit(found, request));
  });
  responder.serve(methods.TAIL, ({ session, since, confirms }, request) => {
    // Only a tail that is resuming may read a session that has ended.
    const found = since === undefined ? sessions.find(session) : endings.inMemory().find(({ id }) => id === session);
    if (found && confirms) endings.watch(found, () => awaitConfirmation(found.id), request.signal);
    return untilExit(session, found && tail(found, since, link, request));
  });
  responder.serve(methods.READ_TO_END, ({ id }) => confirmations.get(id)?.());
}
