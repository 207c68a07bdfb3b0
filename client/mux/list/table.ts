// Lays sessions out as a table for people: a row each, with its attention and its clients on lines below.
import type { Attention } from '../../../protocol/attention';
import type { ClientInfo, EndedSession, SessionInfo } from '../../../protocol/session';
import { duration, stripControls } from '../../../protocol/text';
import { ellipsize, pad } from '../../../terminal/paint/line';
import { textWidth } from '../../../terminal/width';
import { describeEndedState, describeFolder, describeLink, describeState, endedProgram, programOf } from '../describe';
import type { DaemonListing } from './listing';

/** A longer name gets a line of its own, since all of it is needed to attach. */
const NAME_MAX = 24;
const PROGRAM_MAX = 16;
const GAP = '  ';

const HEADINGS = ['SESSION', 'PROGRAM', 'STATE', 'USED', 'FOLDER'];
const ENDED_HEADINGS = ['ENDED', 'PROGRAM', 'HOW', 'WHEN', 'FOLDER'];

/** `prefix` goes before each name, such as "box#". */
export type PrefixedListing = DaemonListing & { prefix: string };

interface TableRow {
  /** The name, the program, the state, the time and the folder. */
  cells: string[];
  details: string[];
}

function describeClient({ label, transport, rttMs, offers, readOnly, unattended }: ClientInfo, signs: boolean): string {
  const flags = [unattended && '-N', offers && '-A', readOnly && 'read-only'].filter(Boolean);
  return `${label} (${[describeLink(transport, rttMs), ...flags].join(', ')})${signs ? ' signs' : ''}`;
}

function attentionLines(attention: Attention | null, now: number): string[] {
  return attention ? [`! ${duration(now - attention.at)} ago: ${attention.text}`] : [];
}

function liveRow(session: SessionInfo, { prefix, home }: PrefixedListing, now: number): TableRow {
  const { name, cwd, usedAt, attention, attached, signer } = session;
  const signerAt = attached.findIndex((client) => JSON.stringify(client) === JSON.stringify(signer));
  const used = `${duration(now - usedAt)} ago`;
  return {
    cells: [prefix + name, programOf(session), describeState(session), used, describeFolder(cwd, home)],
    details: [
      ...attentionLines(attention, now),
      ...attached.map((client, at) => describeClient(client, at === signerAt)),
    ],
  };
}

function endedRow(session: EndedSession, { prefix, home, sessions, ended }: PrefixedListing, now: number): TableRow {
  const { id, name, cwd, endedAt, attention } = session;
  const ambiguous = [...sessions, ...ended].some((other) => other !== session && other.name === name);
  const [label, when] = [prefix + (ambiguous ? `${name} (${id})` : name), `${duration(now - endedAt)} ago`];
  return {
    cells: [label, endedProgram(session), describeEndedState(session), when, describeFolder(cwd, home)],
    // How it finished is in its row already.
    details: attention?.kind === 'finished' ? [] : attentionLines(attention, now),
  };
}

function table(headings: string[], body: TableRow[], width: number): string {
  if (body.length === 0) return '';
  const rows = [{ cells: headings, details: [] }, ...body].map(({ cells, details }) => ({
    cells: cells.map(stripControls),
    details: details.map((line) => GAP + ellipsize(stripControls(line), width - GAP.length)),
  }));
  const widths = [NAME_MAX, PROGRAM_MAX, Infinity, Infinity].map((most, column) =>
    Math.min(most, Math.max(...rows.map(({ cells }) => textWidth(cells[column] ?? '')))),
  );
  const lines = rows.flatMap(({ cells, details }) => {
    const [name = '', folder = ''] = [cells[0], cells[4]];
    const ownLine = textWidth(name) > NAME_MAX;
    const head = widths.map((room, column) =>
      pad(ellipsize(ownLine && column === 0 ? '' : (cells[column] ?? ''), room), room),
    );
    const start = head.join(GAP) + GAP;
    return [...(ownLine ? [name] : []), start + ellipsize(folder, width - textWidth(start), 'start'), ...details];
  });
  return lines.map((line) => `${line.trimEnd()}\n`).join('');
}

/** Empty where there is no session. */
export function formatListings(listings: PrefixedListing[], width: number, now: number): string {
  const live = listings.flatMap((listing) => listing.sessions.map((session) => liveRow(session, listing, now)));
  const ended = listings.flatMap((listing) => listing.ended.map((session) => endedRow(session, listing, now)));
  const damaged = listings.flatMap((listing) => listing.damaged);
  return [
    table(HEADINGS, live, width),
    table(ENDED_HEADINGS, ended, width),
    damaged.map((path) => `skipped a saved session that is damaged; remove ${stripControls(path)}\n`).join(''),
  ]
    .filter(Boolean)
    .join('\n');
}
