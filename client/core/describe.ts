// How sessions, links and a link's problems are worded in notices, help, the picker and `mux ls`.
import { basename } from 'node:path';
import { hasTrait } from '../../protocol/failure';
import { type EndedSession, ROSTER_FILE_TAG, type SessionInfo } from '../../protocol/session';
import { duration, stripControls } from '../../protocol/text';
import type { ClientState } from './client';
import { statusWord } from './describe-status';
import type { Ports } from './ports/ports';
import { describeWait } from './route/backoff';

/** Until the daemon has looked at the foreground job, this is the program that the session began with. */
export function programOf({ foreground, command }: SessionInfo): string {
  return foreground || basename(command[0] ?? '');
}

export function endedProgram({ reason, running, tags, command: [file = '', ...args] }: EndedSession): string {
  // A roster runs each of its command lines with `sh -c`.
  if (tags[ROSTER_FILE_TAG] && file === '/bin/sh' && args[0] === '-c' && args[1]) return args[1];
  return (reason === 'lost' && running) || [basename(file), ...args].join(' ');
}

/** Such as "running", "blocked" as its program has reported, or "exit 2" for a shell whose last command failed. */
export function describeState({ state, lastExitCode, shownStatus }: SessionInfo): string {
  if (state === 'idle' && lastExitCode) return `exit ${lastExitCode}`;
  if (shownStatus) return statusWord(shownStatus);
  return state === 'unknown' ? '-' : state;
}

export function describeEndedState({ reason, exitCode }: EndedSession): string {
  return reason === 'lost' ? 'lost' : `exited ${exitCode ?? '?'}`;
}

export function describeFolder(folder: string, home: string | undefined): string {
  return home && `${folder}/`.startsWith(`${home}/`) ? `~${folder.slice(home.length)}` : folder;
}

/** A transport, with its round trip once that has been measured. */
export function describeLink(transport: string, rttMs: number | null | undefined): string {
  if (rttMs === undefined || rttMs === null) return transport;
  return `${transport}, ${rttMs < 10 ? rttMs.toFixed(1) : Math.round(rttMs)} ms`;
}

/** Most redials are over by then, and should go unnoticed. */
const QUIET_MS = 500;

/** A daemon that is being upgraded is back well before this. */
const EXPECTED_QUIET_MS = 10_000;

export interface LinkProblem {
  /** Such as "reconnecting 12s". */
  summary: string;
  reason?: string;
}

export function linkProblemOf(state: ClientState, now: number): LinkProblem | undefined {
  if (state.kind === 'dialling') return { summary: 'connecting' };
  if (state.kind !== 'reconnecting') return undefined;
  const { since, reason, expected } = state;
  if (now - since < (expected ? EXPECTED_QUIET_MS : QUIET_MS)) return undefined;
  return {
    summary: `reconnecting ${duration(now - since)}`,
    reason: hasTrait(reason, 'routine') ? undefined : describeWait(reason),
  };
}

const LISTENER_NOTES = { open: '', opening: ' (not open)', failed: ' (not open)', shared: ' (another client has it)' };

export function describeForward({ forward, state }: ReturnType<Ports['list']>[number]): string {
  return stripControls(`-${forward.flag} ${forward.spec}${LISTENER_NOTES[state]}`);
}

/** Such as ":3000 :5173 +2", with at most `most` numbers. */
export function describePorts(ports: number[], most: number): string {
  const shown = ports.slice(0, most).map((port) => `:${port}`);
  return [...shown, ...(ports.length > most ? [`+${ports.length - most}`] : [])].join(' ');
}
