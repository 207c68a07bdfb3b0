// The message that tells an agent that a connection is forwarded (OpenSSH's PROTOCOL.agent, session-bind).
// Without it the agent takes the far host for this machine: it shows it restricted keys and loads libraries for it.
import { lengthPrefixed } from './messages';

const EXTENSION = 27;
const SUCCESS = 6;
const FORWARDING = 1;

let made: Promise<Uint8Array> | undefined;

const text = (value: string) => lengthPrefixed(Buffer.from(value));

/** The host key is a throwaway, so a key that is restricted to a path of hops matches none, and fails closed. */
async function make(): Promise<Uint8Array> {
  const { generateKeyPairSync, randomBytes, sign } = await import('node:crypto');
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const sessionId = randomBytes(32);
  const typed = (blob: Uint8Array) => lengthPrefixed(text('ssh-ed25519'), lengthPrefixed(blob));
  return lengthPrefixed(
    Uint8Array.of(EXTENSION),
    text('session-bind@openssh.com'),
    typed(publicKey.export({ type: 'spki', format: 'der' }).subarray(-32)),
    lengthPrefixed(sessionId),
    typed(sign(null, sessionId, privateKey)),
    Uint8Array.of(FORWARDING),
  );
}

export function sessionBind(): Promise<Uint8Array> {
  made ??= make();
  return made;
}

export function isSuccess(reply: Uint8Array): boolean {
  return reply[4] === SUCCESS;
}
