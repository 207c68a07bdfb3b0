// How durations, links and a link's problems are worded in notices, help and `mux ls`.

import { hasTrait } from '../../protocol/failure';
import { describeWait } from '../core/backoff';
import type { ClientState } from '../core/client';

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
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
