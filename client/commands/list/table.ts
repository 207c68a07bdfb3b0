// Lays sessions out as a table for people: grouped by workspace, a row each, with its attention, ports and clients on lines below.
import type { Attention } from '../../../protocol/attention';
import { workspaceNamedIn } from '../../../protocol/names';
import type { ClientInfo, EndedSession, SessionInfo } from '../../../protocol/session';
import { duration, stripControls } from '../../../protocol/text';
import { ellipsize, pad } from '../../../terminal/paint/line';
import { textWidth } from '../../../terminal/width';
import {
  describeEndedState,
  describeFolder,
  describeLink,
  describePorts,
  describeState,
  endedProgram,
  programOf,
} from '../../core/describe';
import { isBlocked, sessionMessage } from '../../core/describe-status';
import type { DaemonListing } from './listing';

/** A longer name gets a line of its own, since all of it is needed to attach. */
const NAME_MAX = 28;
const PROGRAM_MAX = 16;
/** They fit into 80 columns. `--json` has the rest. */
const PORTS_SHOWN = 8;
const GAP = '  ';

const HEADINGS = ['SESSION', 'PROGRAM', 'STATE', 'USED', 'FOLDER'];
const ENDED_HEADINGS = ['ENDED', 'PROGRAM', 'HOW', 'WHEN', 'FOLDER'];

/** `prefix` goes before each name, such as "box#". */
export type PrefixedListing = DaemonListing & { prefix: string };

interface TableRow {
  /** The name, the program, the state, the time and the folder. */
  cells: string[];
  details: string[];
  /** A line above the row, which names the workspace that begins with it. */
  heading?: string;
}

function describeClient({ label, transport, rttMs, offers, readOnly, unattended }: ClientInfo, signs: boolean): string {
  const flags = [unattended && '-N', offers && '-A', readOnly && 'read-only'].filter(Boolean);
  return `${label} (${[describeLink(transport, rttMs), ...flags].join(', ')})${signs ? ' signs' : ''}`;
}

function attentionLines(attention: Attention | null, now: number): string[] {
  return attention ? [`! ${duration(now - attention.at)} ago: ${attention.text}`] : [];
}

/** Empty where the line of the attention says the same. */
function messageLines(session: SessionInfo | EndedSession, attention: Attention | null): string[] {
  const message = sessionMessage(session);
  return message && !attention?.text.endsWith(`: ${message}`) ? [message] : [];
}

/** Moves the items that have a blocked session to the front, and keeps the order otherwise. */
function blockedFirst<Item>(items: Item[], sessionsOf: (item: Item) => (SessionInfo | EndedSession)[]): Item[] {
  const has = (item: Item) => Number(sessionsOf(item).some(({ status }) => isBlocked(status)));
  return [...items].sort((a, b) => has(b) - has(a));
}

function liveRow(session: SessionInfo, { prefix, home }: PrefixedListing, now: number): TableRow {
  const { name, cwd, usedAt, attention, attached, signer } = session;
  const signerAt = attached.findIndex((client) => JSON.stringify(client) === JSON.stringify(signer));
  const used = `${duration(now - usedAt)} ago`;
  return {
    cells: [prefix + name, programOf(session), describeState(session), used, describeFolder(cwd, home)],
    details: [
      ...messageLines(session, attention),
      ...attentionLines(attention, now),
      ...(session.ports.length > 0 ? [`listens on ${describePorts(session.ports, PORTS_SHOWN)}`] : []),
      ...attached.map((client, at) => describeClient(client, at === signerAt)),
    ],
  };
}

function endedRow(session: EndedSession, { prefix, home, sessions, ended }: PrefixedListing, now: number): TableRow {
  const { id, name, cwd, endedAt, attention } = session;
  // The row already says how the session finished.
  const unsaid = attention?.kind === 'finished' ? null : attention;
  const ambiguous = [...sessions, ...ended].some((other) => other !== session && other.name === name);
  const [label, when] = [prefix + (ambiguous ? `${name} (${id})` : name), `${duration(now - endedAt)} ago`];
  return {
    cells: [label, endedProgram(session), describeEndedState(session), when, describeFolder(cwd, home)],
    details: [...messageLines(session, unsaid), ...attentionLines(unsaid, now)],
  };
}

/**
 * The rows in the order of workspaces and windows, but with blocked sessions first. A workspace gets a heading, unless its
 * only name says it all.
 */
function grouped<Session extends SessionInfo | EndedSession>(
  sessions: Session[],
  { prefix }: PrefixedListing,
  rowOf: (session: Session) => TableRow,
): TableRow[] {
  const windowOf = (session: SessionInfo | EndedSession) => ('window' in session ? session.window : 0);
  const byUrgency = (list: Session[]) => blockedFirst(list, (session) => [session]);
  return [...new Set(byUrgency(sessions).map(({ workspace }) => workspace))].flatMap((workspace) => {
    const members = byUrgency(
      sessions.filter((each) => each.workspace === workspace).sort((a, b) => windowOf(a) - windowOf(b)),
    );
    const [name = '', another] = new Set(members.map((each) => each.name));
    if (!another && workspaceNamedIn(name) === workspace) return members.map(rowOf);
    return members.map((session, at) => {
      const {
        cells: [name, ...rest],
        details,
      } = rowOf(session);
      return {
        cells: [` ${windowOf(session) || ' '} ${name}`, ...rest],
        details: details.map((line) => ` ${GAP}${line}`),
        heading: at === 0 ? `${prefix}${workspace}:` : undefined,
      };
    });
  });
}

function table(headings: string[], body: TableRow[], width: number): string {
  if (body.length === 0) return '';
  const rows = [{ cells: headings, details: [] }, ...body].map(({ cells, details, heading }: TableRow) => ({
    above: heading ? [stripControls(heading)] : [],
    cells: cells.map(stripControls),
    details: details.map((line) => GAP + ellipsize(stripControls(line), width - GAP.length)),
  }));
  const widths = [NAME_MAX, PROGRAM_MAX, Infinity, Infinity].map((most, column) =>
    Math.min(most, Math.max(...rows.map(({ cells }) => textWidth(cells[column] ?? '')))),
  );
  const lines = rows.flatMap(({ cells, details, above }) => {
    const [name = '', folder = ''] = [cells[0], cells[4]];
    const ownLine = textWidth(name) > NAME_MAX;
    const head = widths.map((room, column) =>
      pad(ellipsize(ownLine && column === 0 ? '' : (cells[column] ?? ''), room), room),
    );
    const start = head.join(GAP) + GAP;
    return [
      ...above,
      ...(ownLine ? [name] : []),
      start + ellipsize(folder, width - textWidth(start), 'start'),
      ...details,
    ];
  });
  return lines.map((line) => `${line.trimEnd()}\n`).join('');
}

/** Empty where there is no session. */
export function formatListings(listings: PrefixedListing[], width: number, now: number): string {
  const live = blockedFirst(listings, ({ sessions }) => sessions).flatMap((listing) =>
    grouped(listing.sessions, listing, (session) => liveRow(session, listing, now)),
  );
  const ended = listings.flatMap((listing) =>
    grouped(listing.ended, listing, (session) => endedRow(session, listing, now)),
  );
  const damaged = listings.flatMap((listing) => listing.damaged);
  return [
    table(HEADINGS, live, width),
    table(ENDED_HEADINGS, ended, width),
    damaged.map((path) => `skipped a saved session that is damaged; remove ${stripControls(path)}\n`).join(''),
  ]
    .filter(Boolean)
    .join('\n');
}
