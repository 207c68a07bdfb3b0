// Decides when a link's trouble is worth showing, and words it.

import { hasTrait } from '../../protocol/failure';
import { describeWait } from '../core/backoff';
import type { ClientState } from '../core/client';
import { duration } from './describe';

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
