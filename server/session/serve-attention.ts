// Answers the requests about attention.
import type { Attention, AttentionReport } from '../../protocol/attention';
import { type Params, WATCH_ATTENTION } from '../../protocol/requests';
import { latestOnly, type Request, type Responder } from '../../protocol/responder';
import { NOTIFY, WAIT_ATTENTION } from '../../protocol/script';
import { hasTags, type SessionInfo } from '../../protocol/session';
import { Condition, untilAborted } from '../../protocol/wait';
import type { Lifecycle } from '../lifecycle';
import type { Peer } from '../peer';
import { endedFailure } from '../script/observe';
import { freshInfo } from './listing';
import type { Session } from './session';
import { SESSIONS_MAX, type Sessions } from './sessions';

/** Changes are sent at most this often. A program can notify at any rate. */
const REPORT_MS = 100;

export function serveAttentionWatch(responder: Responder, { grant, link }: Peer, sessions: Sessions): void {
  responder.serve(WATCH_ATTENTION, async (_, { emit, signal }: Request<typeof WATCH_ATTENTION>) => {
    const unsent = new Map<string, AttentionReport>();
    let timer: NodeJS.Timeout | undefined;
    const send = latestOnly(link, () => {
      timer = undefined;
      emit({ sessions: [...unsent.values()] });
      unsent.clear();
    });
    const changed = (report: AttentionReport) => {
      if (grant.sees(report.id) && (unsent.size < SESSIONS_MAX || unsent.has(report.id))) unsent.set(report.id, report);
      timer ??= setTimeout(send, REPORT_MS);
    };
    emit({ sessions: sessions.attentionReports().filter(({ id }) => grant.sees(id)) });
    sessions.events.on('attention', changed);
    await untilAborted(signal);
    sessions.events.off('attention', changed);
    clearTimeout(timer);
  });
}

async function waitForAttention(
  sessions: Sessions,
  { sessions: handles, tags }: Params<typeof WAIT_ATTENTION>,
  { emit, signal }: Request<typeof WAIT_ATTENTION>,
): Promise<SessionInfo> {
  const named = handles.map((handle) => sessions.find(handle));
  const isChosen = (session: Session) => named.includes(session) || (tags && hasTags(session.facts, tags));
  const since = ({ attention }: Session) => attention.list[0]?.at ?? 0;
  const [oldest] = sessions
    .all()
    .filter((session) => session.attention.main && isChosen(session))
    .sort((a, b) => since(a) - since(b));
  let found = oldest && { session: oldest, attention: oldest.attention.main };
  const progress = new Condition();
  const onRaised = (session: Session, attention: Attention) => {
    if (found || !isChosen(session)) return;
    found = { session, attention };
    progress.notify();
  };
  emit({ ids: named.map(({ id }) => id) });
  sessions.events.on('raised', onRaised).on('change', progress.notify);
  signal.addEventListener('abort', progress.notify);
  await progress.until(() => found || signal.aborted || (!tags && named.every(({ ended }) => ended)));
  sessions.events.off('raised', onRaised).off('change', progress.notify);
  if (found) return { ...(await freshInfo(found.session)), attention: found.attention };
  throw signal.reason ?? endedFailure(named[0] as Session);
}

export function serveAttention(responder: Responder, sessions: Sessions, lifecycle: Lifecycle): void {
  responder.serve(NOTIFY, ({ session, text }) => sessions.find(session).notify(text, { withNotice: true }));

  // The daemon is held meanwhile, or it would exit with its last session before the reply was sent.
  responder.serve(WAIT_ATTENTION, (params, request) =>
    waitForAttention(sessions, params, request).finally(lifecycle.hold()),
  );
}
