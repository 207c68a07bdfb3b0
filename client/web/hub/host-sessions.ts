// The sessions of one host, running and ended, as the page shows them.
import { type Attention, describeAttention, mainAttention } from '../../../protocol/attention';
import type { DirectoryRow } from '../../../protocol/directory';
import type { EndedSession, SessionInfo } from '../../../protocol/session';
import { stripControls } from '../../../protocol/text';
import { describeEnd } from '../../core/attachment/attachment';
import { endedProgram, programOf } from '../../core/describe';
import { describeStatus } from '../../core/describe-status';
import type { SessionList } from '../../core/directory';
import { ENDED_LISTED_MAX } from '../limits';
import type { AttentionView, HostView, SessionView } from '../messages';

/** More of a title or a folder than a wide window shows. */
const TEXT_MAX = 256;

const clean = (text: string) => stripControls(text.slice(0, TEXT_MAX));

/** `all` has the session's attention, oldest first. */
function attentionView(name: string, all: Attention[]): AttentionView | undefined {
  const main = mainAttention(all);
  if (!main) return undefined;
  const { text, at } = main;
  return { text: clean(text), withName: clean(describeAttention(name, main)), at, since: all[0]?.at ?? at };
}

function commonView(session: SessionInfo | EndedSession, row: DirectoryRow | undefined) {
  const { id, name, workspace, title, cwd, cols, rows, attention } = session;
  const texts = { name: clean(name), workspace: clean(workspace), title: clean(title), folder: clean(cwd) };
  return { id, cols, rows, ...texts, attention: attentionView(name, row?.attention ?? (attention ? [attention] : [])) };
}

function liveView(session: SessionInfo, row: DirectoryRow | undefined): SessionView {
  const { attached, shownStatus, signer, ports } = session;
  return {
    ...commonView(session, row),
    program: clean(programOf(session)),
    status: shownStatus ? { state: shownStatus.state, text: clean(describeStatus(shownStatus)) } : undefined,
    ports,
    signer: signer?.label,
    sizers: attached.filter(({ readOnly, unattended }) => !readOnly && !unattended).length,
  };
}

function endedView(session: EndedSession, row: DirectoryRow | undefined): SessionView {
  const program = clean(endedProgram(session));
  return { ...commonView(session, row), program, ended: describeEnd(session), ports: [], sizers: 0 };
}

/** A workspace's sessions stay together, in the order of their windows. The oldest workspace comes first. */
function inWorkspaceOrder(sessions: SessionInfo[]): SessionInfo[] {
  const oldestFirst = sessions.toSorted((a, b) => a.createdAt - b.createdAt);
  const ranks = new Map([...new Set(oldestFirst.map(({ workspace }) => workspace))].map((name, rank) => [name, rank]));
  const rank = ({ workspace }: SessionInfo) => ranks.get(workspace) ?? 0;
  return oldestFirst.sort((a, b) => rank(a) - rank(b) || a.window - b.window);
}

/** `rows` has more of each session's attention, and is empty for a list that was read without a daemon. */
export function sessionViews({ sessions, ended }: SessionList, rows = new Map<string, DirectoryRow>()): SessionView[] {
  const newest = ended.toSorted((a, b) => b.endedAt - a.endedAt).slice(0, ENDED_LISTED_MAX);
  return [
    ...inWorkspaceOrder(sessions).map((session) => liveView(session, rows.get(session.id))),
    ...newest.map((session) => endedView(session, rows.get(session.id))),
  ];
}

export function goneView({ id, name, attention }: DirectoryRow): HostView['gone'][number] {
  return { id, attention: attentionView(name, attention) };
}
