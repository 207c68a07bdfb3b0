// Maps every failure to one of the error codes that are documented for scripts.
import { asFailure, EXIT_USAGE, Failure, hasTrait, usageFailure } from '../../protocol/failure';

/** Any undocumented failure means that the request or its reply did not get through, and so becomes `unreachable`. */
export function scriptFailure(error: unknown): Failure {
  const failure = asFailure(error);
  const { code, summary, advice, status } = failure;
  if (hasTrait(failure, 'script')) return failure;
  if (status === EXIT_USAGE) return usageFailure(summary, advice);
  if (code !== 'upgrading')
    return new Failure(hasTrait(failure, 'noDaemon') ? 'no_daemon' : 'unreachable', summary, advice);
  return new Failure(
    'unreachable',
    'the daemon was upgraded before it replied',
    'see what has happened before you try again',
  );
}
