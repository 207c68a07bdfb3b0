// Reads what a request asks the agent to sign. It reports only what is in the signed bytes, and so cannot be faked.

import { ignoringErrors } from '../../../protocol/failure';
import { SshReader } from '../../../transport/ssh/keys';

/** The characters kept of a user name or a namespace. The far side chooses them, and real ones are a few words. */
export const TEXT_MAX = 256;
const USERAUTH_REQUEST = 50;
const HOSTBOUND = 'publickey-hostbound-v00@openssh.com';

export type Purpose =
  /** The signed bytes include a host key only if the server is OpenSSH 8.9 or later. */
  | { kind: 'login'; user: string; hostKey: Buffer | undefined }
  | { kind: 'signature'; namespace: string }
  | { kind: 'other' };

/** RFC 4252, section 7, and OpenSSH's PROTOCOL, section 3.1. */
function readLogin(reader: SshReader): Purpose | undefined {
  const _sessionId = reader.string();
  if (reader.byte() !== USERAUTH_REQUEST) return undefined;
  const [user, service, method, hasSignature] = [reader.text(), reader.text(), reader.text(), reader.byte()];
  const [_algorithm, _key] = [reader.string(), reader.string()];
  if (service !== 'ssh-connection' || !hasSignature || ![HOSTBOUND, 'publickey'].includes(method)) return undefined;
  return { kind: 'login', user: user.slice(0, TEXT_MAX), hostKey: method === HOSTBOUND ? reader.string() : undefined };
}

/** OpenSSH's PROTOCOL.sshsig, which git uses for commits and tags. */
function readSignature(reader: SshReader): Purpose | undefined {
  if (reader.bytes(6).toString() !== 'SSHSIG') return undefined;
  const [namespace, _reserved, _algorithm, _hash] = [reader.text(), reader.string(), reader.string(), reader.string()];
  return { kind: 'signature', namespace: namespace.slice(0, TEXT_MAX) };
}

/** `message` is a whole sign request, with its length. Never throws. */
export function parseSignRequest(message: Uint8Array): { key: Buffer | undefined; purpose: Purpose } {
  const request = new SshReader(message.subarray(5));
  const key = ignoringErrors(() => request.string());
  const data = key && ignoringErrors(() => request.string());
  for (const read of data ? [readLogin, readSignature] : []) {
    const reader = new SshReader(data as Buffer);
    const purpose = ignoringErrors(() => read(reader));
    if (purpose && reader.done) return { key, purpose };
  }
  return { key, purpose: { kind: 'other' } };
}
