// Short descriptions of the system errors that a dial or a listen can fail with.
import { codeOf, messageOf } from '../protocol/failure';

const CAUSES: Record<string, string> = {
  EACCES: 'permission denied',
  EADDRINUSE: 'it is in use',
  EADDRNOTAVAIL: 'no such address on that machine',
  EAI_AGAIN: 'the name cannot be looked up',
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'it hung up',
  EHOSTUNREACH: 'no route to it',
  EMFILE: 'too many open files',
  ENETUNREACH: 'no route to it',
  ENOENT: 'no such socket',
  ENOTFOUND: 'no such host',
  ERR_SSL_WRONG_VERSION_NUMBER: 'it does not speak TLS',
  ETIMEDOUT: 'timed out',
};

export function causeOf(error: unknown): string {
  return CAUSES[codeOf(error) ?? ''] ?? (messageOf(error).trim() || String(codeOf(error)));
}
