// Answers `muxa notify`, `muxa ack`, `muxa wait --attention` and `muxa wait --status`.

import type { Attention } from '../../protocol/attention';
import type { Request, Responder } from '../../protocol/link/responder';
import type { Params, Result } from '../../protocol/requests';
import { ACK, NOTIFY, WAIT_ATTENTION, WAIT_STATUS } from '../../protocol/script';
import { firstEnded, hasTags, type SessionInfo } from '../../protocol/session';
import type { State } from '../../protocol/status';
import { Condition } from '../../protocol/wait';
import { endedFailure } from '../script/observe';
import type { Services } from '../services';
import { freshInfo } from '../session/refresh';
import type { Session } from '../session/session';
import { noSuchSession } from '../session/sessions';

/** Waits for a state, or without one for attention. Of those that have it already, the one that has had it longest wins. */
async function waitForFirst(
  { sessions, saves, workspaces }: Services,
  { sessions: handles, tags, state }: Params<typeof WAIT_ATTENTION> & { state?: State },
  { emit, signal }: Pick<Request<typeof WAIT_ATTENTION>, 'emit' | 'signal'>,
): Promise<Result<typeof WAIT_ATTENTION>> {
  const named = handles.flatMap((handle) => sessions.lookUp(handle) ?? []);
  const notRunning = handles.filter((handle) => !sessions.lookUp(handle));
  const isChosen = (session: Session) => named.includes(session) || (tags && hasTags(session.facts, tags));
  const has = ({ status, attention }: Session) => (state ? status.current?.state === state : attention.main);
  const since = ({ status, attention }: Session) => (state ? status.since : attention.since);
  const [oldest] = sessions
    .all()
    .filter((session) => has(session) && isChosen(session))
    .sort((a, b) => since(a) - since(b));

  const records = saves.ended
    .all()
    .filter(
      (record) => notRunning.includes(record.id) || notRunning.includes(record.name) || (tags && hasTags(record, tags)),
    );
  const described = records.map((record) =>
    saves.ended.describe(record, workspaces.stored.placeOf(record.id)?.workspace.name),
  );
  const ended = firstEnded(described, { sessions: notRunning, tags }, state);
  if (ended && (!oldest || (ended.attention?.at ?? ended.endedAt) < since(oldest))) return ended;
  const missing =
    notRunning.find((handle) => !saves.ended.lookUp(handle)) ?? (named.length > 0 || tags ? undefined : notRunning[0]);
  if (missing !== undefined) throw noSuchSession(missing);

  // The row is made a moment later, when what was waited for may be over already.
  let found: { session: Session; asFound: Partial<SessionInfo> } | undefined;
  const progress = new Condition();
  const take = (session: Session, asFound: Partial<SessionInfo>) => {
    if (!found && isChosen(session)) found = { session, asFound };
    progress.notify();
  };
  const onRaised = (session: Session, attention: Attention | null) => state || take(session, { attention });
  const onStatus = (session: Session) => state && has(session) && take(session, { status: session.status.current });
  if (oldest) onRaised(oldest, oldest.attention.main);
  if (oldest) onStatus(oldest);
  emit({ ids: [...named.map(({ id }) => id), ...notRunning] });
  sessions.events.on('raised', onRaised).on('status', onStatus).on('change', progress.notify);
  signal.addEventListener('abort', progress.notify);
  await progress.until(() => found || signal.aborted || (!tags && named.every(({ ended }) => ended)));
  sessions.events.off('raised', onRaised).off('status', onStatus).off('change', progress.notify);
  if (found) return { ...(await freshInfo(found.session)), ...found.asFound };
  throw signal.reason ?? endedFailure(named[0] as Session);
}

async function acknowledge({ sessions, endings, saves }: Services, handle: string): Promise<void> {
  const live = sessions.lookUp(handle);
  if (live) return live.attention.clear();
  await endings.decided();
  const record = saves.ended.lookUp(handle);
  if (record) saves.ended.clearAttention(record.id);
  // A session that raised attention as it ended may have left nothing on disk.
  else if (endings.statusOf(handle) === undefined) throw noSuchSession(handle);
}

export function serveAttention(responder: Responder, services: Services): void {
  const { sessions, lifecycle } = services;
  responder.serve(NOTIFY, ({ session, text }) => sessions.find(session).notify(text, { withNotice: true }));
  responder.serve(ACK, ({ session }) => acknowledge(services, session));

  // The daemon is held meanwhile, or it would exit with its last session before the reply was sent.
  responder.serve(WAIT_ATTENTION, (params, request) =>
    waitForFirst(services, params, request).finally(lifecycle.hold()),
  );
  responder.serve(WAIT_STATUS, (params, request) => waitForFirst(services, params, request).finally(lifecycle.hold()));
}
