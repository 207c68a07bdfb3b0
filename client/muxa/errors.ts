// Keeps what scripts see to the codes that they are promised.
import { asFailure, EXIT_USAGE, Failure } from '../../protocol/failure';
import type { ErrorCode } from './api';

const CODES: readonly string[] = [
  'no_such_session',
  'no_daemon',
  'unreachable',
  'exists',
  'ambiguous',
  'busy',
  'timeout',
  'spawn_failed',
  'tag_mismatch',
  'unknown_sender',
  'bad_roster',
  'usage',
] satisfies ErrorCode[];

const UPGRADED = 'the daemon was upgraded before it replied; see what has happened before you try again';

/** All that is not the request's own fault kept it from its daemon, or the reply from its caller. */
export function scriptFailure(error: unknown): Failure {
  const failure = asFailure(error);
  const { code, message, status } = failure;
  if (CODES.includes(code)) return failure;
  if (status === EXIT_USAGE) return new Failure('usage', message, status);
  if (code === 'stopped') return new Failure('no_daemon', message);
  return new Failure('unreachable', code === 'upgrading' ? UPGRADED : message);
}
