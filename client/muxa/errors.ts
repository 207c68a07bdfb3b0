// Keeps what scripts see to the codes that they are promised.
import { asFailure, EXIT_USAGE, Failure, hasTrait, usageFailure } from '../../protocol/failure';

/** Any other failure kept the request from its daemon, or the reply from its caller, and so is `unreachable`. */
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
