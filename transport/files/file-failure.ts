// Words the system errors of a transfer.
import { getSystemErrorMap } from 'node:util';
import { Failure, messageOf } from '../../protocol/failure';

/** Gives the cause without the path that Node adds, which may be a temporary one, or a secret from the other end. */
export function fileFailure(error: unknown, summary: string, advice: string): Failure {
  if (error instanceof Failure) return error;
  const cause = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
  return new Failure('failed', `${summary} (${cause})`, advice);
}
