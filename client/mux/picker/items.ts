// The rows of the picker for a query: the sessions that match it, ways to create one, and hosts that have not answered.
import { single } from 'fuzzysort';
import type { Attention } from '../../../protocol/attention';
import { ignoringErrors } from '../../../protocol/failure';
import { isSessionName } from '../../../protocol/names';
import type { EndedSession, SessionInfo } from '../../../protocol/session';
import type { ProgramStatus } from '../../../protocol/status';
import { formatTarget, parseSpec } from '../../../protocol/target';
import { stripControls } from '../../../protocol/text';
import { describeEndedState, describeFolder, describeState, endedProgram, programOf } from '../../core/describe';
import { isBlocked, sessionMessage } from '../../core/describe-status';
import type { Destination } from '../../core/route/destination';
import type { Source } from './sources';

/** The weight of a match in each field, and its least score. A long path would otherwise match almost any query. */
const FIELDS = {
  name: { weight: 1, least: 0 },
  label: { weight: 0.9, least: 0 },
  workspace: { weight: 0.8, least: 0.4 },
  program: { weight: 0.7, least: 0.4 },
  folder: { weight: 0.6, least: 0.4 },
};
type Field = keyof typeof FIELDS;

/** Attention lifts a session above one that matches about as well, and never above an exact name. */
const ATTENTION_BONUS = 0.1;
const ENDED_PENALTY = 0.1;

/** Longer than any terminal's row. Text from a daemon is otherwise unbounded. */
const TEXT_MAX = 1024;

export interface SessionItem extends Record<Field, string> {
  kind: 'session';
  key: string;
  source: Source;
  id: string;
  title: string;
  state: string;
  status: ProgramStatus | undefined;
  /** The status message, or the title of a running program. */
  message: string;
  ports: number[];
  /** The session, or its last command, ended with an error. */
  failed: boolean;
  attention: Attention | null;
  usedAt: number;
  ended: boolean;
  current: boolean;
  /** The id of the session's split, and the names of the other sessions in that split. */
  split: string | null;
  beside: string[];
  createdAt: number;
  /** Its window's place in its workspace. Infinity for an ended session. */
  window: number;
  /** Set where the row is under its workspace's heading. */
  inGroup?: 'middle' | 'last';
  /** The indexes of the characters that the query matched. */
  matched?: Partial<Record<Field, number[]>>;
}

/** The heading of a workspace that has several rows. */
export interface WorkspaceItem {
  kind: 'workspace';
  key: string;
  source: Source;
  name: string;
  label: string;
  /** Its sessions, the most urgent first. */
  sessions: SessionItem[];
  /** Its sessions' rows follow it. */
  isHeading?: boolean;
}

export type Item =
  | SessionItem
  | WorkspaceItem
  | { kind: 'create'; key: string; name: string; hostLabel: string; destination: Destination; source?: Source }
  | { kind: 'host'; key: string; source: Source };

const clean = (text: string) => stripControls(text.slice(0, TEXT_MAX));

function sessionItem(source: Source, session: SessionInfo | EndedSession, currentId?: string): SessionItem {
  const { id, attention } = session;
  const name = clean(session.name);
  const ended = 'reason' in session;
  return {
    ...{ kind: 'session', key: id, source, id, name, attention, ended, current: id === currentId },
    ...{ split: ended ? null : session.split, beside: [], createdAt: session.createdAt },
    ...{ workspace: clean(session.workspace), window: ended ? Infinity : session.window },
    label: `${source.label}#${name}`,
    title: clean(session.title),
    folder: clean(describeFolder(session.cwd, source.listing?.home)),
    program: clean(ended ? endedProgram(session) : programOf(session)),
    state: ended ? describeEndedState(session) : describeState(session),
    status: (!ended && session.shownStatus) || undefined,
    message: clean(sessionMessage(session)),
    ports: ended ? [] : session.ports,
    failed: ended ? session.exitCode !== 0 : session.state === 'idle' && Boolean(session.lastExitCode),
    usedAt: ended ? session.endedAt : session.usedAt,
  };
}

/**
 * Blocked sessions come first, and then those that want attention, longest waiting first. Then come the others by last
 * use, then the current one, then ended ones.
 */
function byUrgency(a: SessionItem, b: SessionItem): number {
  const group = ({ attention, ended, current }: SessionItem) => (attention ? 0 : ended ? 3 : current ? 2 : 1);
  const inGroup = a.attention && b.attention ? a.attention.at - b.attention.at : b.usedAt - a.usedAt;
  // Enter on the first row should lead somewhere else, so the current session stays behind even if it is blocked.
  const blocked = ({ status, current }: SessionItem) => Number(isBlocked(status) && !current);
  return blocked(b) - blocked(a) || group(a) - group(b) || inGroup || a.createdAt - b.createdAt;
}

/**
 * For a source that has not answered, `held` gives the sessions that this client has tiles for. Duplicates are dropped,
 * since two host names may lead to one daemon.
 */
export function sessionItems(
  sources: Source[],
  held: (source: Source) => SessionInfo[],
  { currentId, hidden }: { currentId?: string; hidden: string[] },
): SessionItem[] {
  const seen = new Set(hidden);
  const items = sources.flatMap((source) => {
    const { sessions = held(source), ended = [] } = source.listing ?? {};
    const fresh = [...sessions, ...ended].filter(({ id }) => !seen.has(id) && seen.add(id));
    return fresh.map((session) => sessionItem(source, session, currentId));
  });
  for (const item of items.filter(({ split }) => split)) {
    const members = items.filter(({ split }) => split === item.split);
    item.beside = members.filter((each) => each !== item).map(({ name }) => name);
    item.current = members.some(({ id }) => id === currentId);
    item.usedAt = Math.max(...members.map(({ usedAt }) => usedAt));
  }
  return items.sort(byUrgency);
}

/** A split has one row: that of its first session in the list. */
function oneForEachSplit(items: SessionItem[]): SessionItem[] {
  const seen = new Set<string>();
  return items.filter(({ split }) => !split || (!seen.has(split) && seen.add(split)));
}

/** One item for each workspace, in the order of their most urgent sessions. */
function workspaceItems(sessions: SessionItem[]): WorkspaceItem[] {
  const items = new Map<string, WorkspaceItem>();
  for (const session of sessions) {
    const { source, workspace: name } = session;
    const label = `${source.label}#${name}`;
    const item = items.get(label) ?? { kind: 'workspace', key: `/${label}`, source, name, label, sessions: [] };
    item.sessions.push(session);
    items.set(label, item);
  }
  return [...items.values()];
}

function rowsOf(workspace: WorkspaceItem): Item[] {
  const blocked = ({ status }: SessionItem) => Number(isBlocked(status));
  const rows = oneForEachSplit(workspace.sessions).sort(
    (a, b) => blocked(b) - blocked(a) || a.window - b.window || a.createdAt - b.createdAt,
  );
  if (rows.length === 1) return rows;
  const members = rows.map((row, at): Item => ({ ...row, inGroup: at === rows.length - 1 ? 'last' : 'middle' }));
  return [{ ...workspace, isHeading: true }, ...members];
}

/** The sessions that match, best first. A workspace of several rows that the query names comes before its sessions. */
function matching(words: string[], sessions: SessionItem[]): Item[] {
  const matches = sessions.flatMap((item) => match(item, words) ?? []).sort((a, b) => b.score - a.score);
  const rows: Item[] = oneForEachSplit(matches.map(({ item }) => item));
  for (const workspace of workspaceItems(sessions).filter((each) => rowsOf(each).length > 1)) {
    if (!words.every((word) => workspace.label.includes(word))) continue;
    const isExact = words.length === 1 && (words[0] === workspace.name || words[0] === workspace.label);
    const isMember = (row: Item) => row.kind === 'session' && workspace.sessions.some(({ id }) => id === row.id);
    rows.splice(isExact ? 0 : Math.max(rows.findIndex(isMember), 0), 0, workspace);
  }
  return rows;
}

/** Each word must match one field. */
function match(item: SessionItem, words: string[]): { item: SessionItem; score: number } | undefined {
  const matched: SessionItem['matched'] = {};
  let total = 0;
  for (const word of words) {
    const [best] = (Object.keys(FIELDS) as Field[])
      .flatMap((field) => {
        const { weight, least } = FIELDS[field];
        const result = single(word, item[field]);
        return result && result.score >= least ? { field, score: weight * result.score, at: [...result.indexes] } : [];
      })
      .sort((a, b) => b.score - a.score);
    if (!best) return undefined;
    total += best.score;
    matched[best.field] = [...(matched[best.field] ?? []), ...best.at];
  }
  const isExact = words.length === 1 && (words[0] === item.name || words[0] === item.label);
  const bonus =
    Number(isExact) +
    (item.attention || isBlocked(item.status) ? ATTENTION_BONUS : 0) -
    (item.ended ? ENDED_PENALTY : 0);
  return { item: { ...item, matched }, score: total / words.length + bonus };
}

/** Rows that create a session: on each listed host that lacks the name, or on any host for `TARGET#NAME`. */
function createItems(query: string, sources: Source[], sessions: SessionItem[]): Item[] {
  const at = query.indexOf('#');
  const name = query.slice(at + 1).normalize('NFC');
  if (!isSessionName(name)) return [];
  const isFree = (source: Source) =>
    !sessions.some((each) => each.source === source && (each.name === name || each.workspace === name));
  const named = sources.filter(({ label }) => at < 0 || label === query.slice(0, at));
  const item = (hostLabel: string, destination: Destination, source?: Source): Item => {
    return { kind: 'create', key: `+${hostLabel}`, name, hostLabel, destination, source };
  };
  if (named.length > 0) return named.filter(isFree).map((source) => item(source.label, source.destination, source));
  const target = ignoringErrors(() => parseSpec(query).target);
  return target ? [item(formatTarget(target), { target })] : [];
}

/** Whether the host needs a row for its status. A host without a daemon does not: it just has no sessions. */
function hasProblem({ host, failure, pending }: Source): boolean {
  return failure !== undefined || (!host.live && (pending || host.client.state.kind !== 'closed'));
}

export function itemsFor(query: string, sessions: SessionItem[], sources: Source[], { mayCreate = true } = {}): Item[] {
  const words = query.normalize('NFC').split(/\s+/).filter(Boolean);
  return [
    ...(words.length > 0 ? matching(words, sessions) : workspaceItems(sessions).flatMap(rowsOf)),
    ...(mayCreate ? createItems(query.trim(), sources, sessions) : []),
    ...sources.filter(hasProblem).map((source): Item => ({ kind: 'host', key: `?${source.label}`, source })),
  ];
}
