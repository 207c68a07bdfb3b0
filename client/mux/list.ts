// `mux ls`: a daemon's sessions, as a table for people.
import { loadSettings } from '../../machine/settings';
import { hasCode } from '../../protocol/failure';
import { STATUS } from '../../protocol/requests';
import type { ClientInfo, SessionInfo } from '../../protocol/session';
import { formatTarget } from '../../protocol/target';
import { stripControls } from '../../protocol/text';
import { pad } from '../../terminal/paint/line';
import { textWidth } from '../../terminal/width';
import { withClient } from '../core/connect';
import { type Destination, resolveDestination } from '../core/destination';
import { describeLink, duration } from './describe';

/** Enough to recognise a command by, without pushing the clients off the line. */
const COMMAND_MAX = 24;

const HEADINGS = ['SESSION', 'COMMAND', 'SIZE', 'USED', 'SIGNER', 'CLIENTS'];

function describeClient({ label, transport, rttMs, offers, readOnly, unattended }: ClientInfo): string {
  const flags = [unattended && '-N', offers && '-A', readOnly && 'read-only'].filter(Boolean);
  return `${label} (${[describeLink(transport, rttMs), ...flags].join(', ')})`;
}

/** One row for a session, and one more for each further client. */
function rowsOf({ name, command, cols, rows, usedAt, signer, attached }: SessionInfo, now: number): string[][] {
  const line = command.join(' ');
  const shown = textWidth(line) > COMMAND_MAX ? `${pad(line, COMMAND_MAX - 1)}…` : line;
  const [first = '-', ...others] = attached.map(describeClient);
  return [
    [name, shown, `${cols}x${rows}`, `${duration(now - usedAt)} ago`, signer?.label ?? '-', first],
    ...others.map((client) => ['', '', '', '', '', client]),
  ];
}

function sessionTable(sessions: SessionInfo[], now: number): string {
  const rows = [HEADINGS, ...sessions.flatMap((session) => rowsOf(session, now))].map((row) => row.map(stripControls));
  const widths = HEADINGS.map((_, column) => Math.max(...rows.map((row) => textWidth(row[column] ?? ''))));
  const lines = rows.map((row) => row.map((cell, column) => pad(cell, widths[column] ?? 0)).join('  '));
  return lines.map((line) => `${line.trimEnd()}\n`).join('');
}

/** Never starts a daemon. */
export async function listSessions(destination: Destination): Promise<string> {
  const resolved = resolveDestination(destination, await loadSettings());
  const { target } = destination;
  const options = { ...resolved, transport: 'ssh', firstPrompts: 'terminal' } as const;
  const status = await withClient(options, (client) => client.call(STATUS, {})).catch((error) => {
    if (!hasCode(error, 'no_daemon')) throw error;
  });
  if (status?.sessions.length) return sessionTable(status.sessions, Date.now());
  return target.kind === 'local'
    ? 'no sessions; `mux` starts one\n'
    : `no sessions on ${formatTarget(target)}; \`mux ${formatTarget(target)}\` starts one\n`;
}
