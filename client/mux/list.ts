// `mux ls`: a daemon's sessions, as a table for people.
import { loadSettings } from '../../machine/settings';
import { ENDED, STATUS } from '../../protocol/requests';
import type { ClientInfo, EndedSession, SessionInfo } from '../../protocol/session';
import { formatTarget } from '../../protocol/target';
import { stripControls } from '../../protocol/text';
import { pad } from '../../terminal/paint/line';
import { textWidth } from '../../terminal/width';
import { withClient } from '../core/connect';
import { type Destination, resolveDestination } from '../core/destination';
import { type EndedList, endedWithoutDaemon, startForEnded } from '../core/ended';
import { describeLink, duration } from './describe';

/** Enough to recognise a command by, without pushing the clients off the line. */
const COMMAND_MAX = 24;

const HEADINGS = ['SESSION', 'COMMAND', 'SIZE', 'USED', 'SIGNER', 'CLIENTS'];
const ENDED_HEADINGS = ['ENDED', 'COMMAND', 'HOW', 'WHEN', 'FOLDER'];

function describeClient({ label, transport, rttMs, offers, readOnly, unattended }: ClientInfo): string {
  const flags = [unattended && '-N', offers && '-A', readOnly && 'read-only'].filter(Boolean);
  return `${label} (${[describeLink(transport, rttMs), ...flags].join(', ')})`;
}

function shorten(line: string): string {
  return textWidth(line) > COMMAND_MAX ? `${pad(line, COMMAND_MAX - 1)}…` : line;
}

/** One row for a session, and one more for each further client. */
function rowsOf({ name, command, cols, rows, usedAt, signer, attached }: SessionInfo, now: number): string[][] {
  const [first = '-', ...others] = attached.map(describeClient);
  return [
    [name, shorten(command.join(' ')), `${cols}x${rows}`, `${duration(now - usedAt)} ago`, signer?.label ?? '-', first],
    ...others.map((client) => ['', '', '', '', '', client]),
  ];
}

/** `ambiguous`: another session has its name, so it needs its id. */
function endedRow(session: EndedSession, ambiguous: boolean, now: number): string[] {
  const { id, name, command, running, cwd, reason, exitCode, endedAt } = session;
  const how = reason === 'lost' ? 'lost' : `exited ${exitCode ?? '?'}`;
  const what = (reason === 'lost' && running) || command.join(' ');
  return [ambiguous ? `${name} (${id})` : name, shorten(what), how, `${duration(now - endedAt)} ago`, cwd];
}

function table(headings: string[], body: string[][]): string {
  const rows = [headings, ...body].map((row) => row.map(stripControls));
  const widths = headings.map((_, column) => Math.max(...rows.map((row) => textWidth(row[column] ?? ''))));
  const lines = rows.map((row) => row.map((cell, column) => pad(cell, widths[column] ?? 0)).join('  '));
  return body.length > 0 ? lines.map((line) => `${line.trimEnd()}\n`).join('') : '';
}

function describeSessions(sessions: SessionInfo[], { ended, damaged }: EndedList): string {
  const now = Date.now();
  const names = [...sessions, ...ended].map(({ name }) => name);
  return [
    table(
      HEADINGS,
      sessions.flatMap((session) => rowsOf(session, now)),
    ),
    table(
      ENDED_HEADINGS,
      ended.map((session) => endedRow(session, names.indexOf(session.name) < names.lastIndexOf(session.name), now)),
    ),
    damaged.map((path) => `skipped a saved session that is damaged; remove ${stripControls(path)}\n`).join(''),
  ]
    .filter(Boolean)
    .join('\n');
}

/** It leaves no daemon running where there was none. */
export async function listSessions(destination: Destination): Promise<string> {
  const resolved = resolveDestination(destination, await loadSettings());
  const { target } = destination;
  const options = { ...resolved, transport: 'ssh', firstPrompts: 'terminal', start: startForEnded(resolved) } as const;
  const withoutDaemon = (error: unknown) => endedWithoutDaemon(error, resolved);
  const text = await withClient(options, async (client) => {
    const [{ sessions }, ended] = await Promise.all([
      client.call(STATUS, {}),
      client.call(ENDED, {}).catch(withoutDaemon),
    ]);
    return describeSessions(sessions, ended);
  }).catch((error) => describeSessions([], withoutDaemon(error)));
  if (text) return text;
  return target.kind === 'local'
    ? 'no sessions; `mux` starts one\n'
    : `no sessions on ${formatTarget(target)}; \`mux ${formatTarget(target)}\` starts one\n`;
}
