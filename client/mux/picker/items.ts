// The rows of the picker for a query: the sessions that match it, ways to create one, and hosts that have not answered.
import { single } from 'fuzzysort';
import type { Attention } from '../../../protocol/attention';
import { ignoringErrors } from '../../../protocol/failure';
import type { EndedSession, SessionInfo } from '../../../protocol/session';
import { formatTarget, parseSpec } from '../../../protocol/target';
import { isSessionName, stripControls } from '../../../protocol/text';
import type { Destination } from '../../core/destination';
import { describeEndedState, describeFolder, describeState, endedProgram, programOf } from '../describe';
import type { Source } from './sources';

/** How much a match counts in each field, and how good it must be: a long path has most letters somewhere. */
const FIELDS = {
  name: { weight: 1, least: 0 },
  label: { weight: 0.9, least: 0 },
  program: { weight: 0.7, least: 0.4 },
  folder: { weight: 0.6, least: 0.4 },
};
type Field = keyof typeof FIELDS;

/** Attention lifts a session above one that matches about as well, and never above an exact name. */
const ATTENTION_BONUS = 0.1;
const ENDED_PENALTY = 0.1;

/** More of a text than any terminal's row shows. A daemon's has no bound of its own. */
const TEXT_MAX = 1024;

export interface SessionItem extends Record<Field, string> {
  kind: 'session';
  key: string;
  source: Source;
  id: string;
  title: string;
  state: string;
  /** It, or its last command, ended badly. */
  failed: boolean;
  attention: Attention | null;
  usedAt: number;
  ended: boolean;
  current: boolean;
  /** What its split is known by, and the names of the other sessions in that. */
  split: string | null;
  beside: string[];
  createdAt: number;
  /** The indexes of the characters that the query matched. */
  matched?: Partial<Record<Field, number[]>>;
}

export type Item =
  | SessionItem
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
    label: `${source.label}#${name}`,
    title: clean(session.title),
    folder: clean(describeFolder(session.cwd, source.listing?.home)),
    program: clean(ended ? endedProgram(session) : programOf(session)),
    state: ended ? describeEndedState(session) : describeState(session),
    failed: ended ? session.exitCode !== 0 : session.state === 'idle' && Boolean(session.lastExitCode),
    usedAt: ended ? session.endedAt : session.usedAt,
  };
}

/** Those that want attention, the longest waiting first. Then the others by their last use, the current one and ended ones last. */
function byUrgency(a: SessionItem, b: SessionItem): number {
  const group = ({ attention, ended, current }: SessionItem) => (attention ? 0 : ended ? 3 : current ? 2 : 1);
  const inGroup = a.attention && b.attention ? a.attention.at - b.attention.at : b.usedAt - a.usedAt;
  return group(a) - group(b) || inGroup || a.createdAt - b.createdAt;
}

/** `held` stands in for the list of a source that has never answered. Two names may lead to one daemon. */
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
  const bonus = Number(isExact) + (item.attention ? ATTENTION_BONUS : 0) - (item.ended ? ENDED_PENALTY : 0);
  return { item: { ...item, matched }, score: total / words.length + bonus };
}

/** A name can be created on each host that lacks it, and `TARGET#NAME` on any host at all. */
function createItems(query: string, sources: Source[], sessions: SessionItem[]): Item[] {
  const at = query.indexOf('#');
  const name = query.slice(at + 1).normalize('NFC');
  if (!isSessionName(name)) return [];
  const isFree = (source: Source) => !sessions.some((each) => each.source === source && each.name === name);
  const named = sources.filter(({ label }) => at < 0 || label === query.slice(0, at));
  const item = (hostLabel: string, destination: Destination, source?: Source): Item => {
    return { kind: 'create', key: `+${hostLabel}`, name, hostLabel, destination, source };
  };
  if (named.length > 0) return named.filter(isFree).map((source) => item(source.label, source.destination, source));
  const target = ignoringErrors(() => parseSpec(query).target);
  return target ? [item(formatTarget(target), { target })] : [];
}

/** Whether there is anything to say of it. One with no daemon has answered, with an empty list. */
function hasProblem({ host, failure, pending }: Source): boolean {
  return failure !== undefined || (!host.live && (pending || host.client.state.kind !== 'closed'));
}

export function itemsFor(query: string, sessions: SessionItem[], sources: Source[], { mayCreate = true } = {}): Item[] {
  const words = query.normalize('NFC').split(/\s+/).filter(Boolean);
  const matches = () => sessions.flatMap((item) => match(item, words) ?? []).sort((a, b) => b.score - a.score);
  return [
    ...oneForEachSplit(words.length > 0 ? matches().map(({ item }) => item) : sessions),
    ...(mayCreate ? createItems(query.trim(), sources, sessions) : []),
    ...sources.filter(hasProblem).map((source): Item => ({ kind: 'host', key: `?${source.label}`, source })),
  ];
}
