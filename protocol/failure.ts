// The one kind of error that is meant for people.

/** Exit status for wrong usage. */
export const EXIT_USAGE = 2;
/** Exit status for a failure to connect, a refusal, or giving up. */
export const EXIT_UNREACHABLE = 255;

/** A failure whose message is one line, "what failed; what to do". The code is for programs. */
export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
    /** The exit status, where the failure calls for a particular one. */
    readonly status?: number,
  ) {
    super(message);
  }
}

/** Why either end gives up a link on which nothing arrives. */
export const SILENT = new Failure('silent', 'the link went silent');

export function usageFailure(message: string): Failure {
  return new Failure('usage', message, EXIT_USAGE);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** "What failed", without the "what to do". */
export function causeIn(error: unknown): string {
  return messageOf(error).replace(/;.*/s, '');
}

/** The `code` of a Failure or of a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

export function asFailure(error: unknown, code = 'failed'): Failure {
  return error instanceof Failure ? error : new Failure(code, messageOf(error));
}
