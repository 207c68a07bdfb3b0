// The message that ties an agent connection to a hop (OpenSSH's PROTOCOL.agent, session-bind): a host key, a session
// id, that key's signature over the id, and a flag that says whether the connection is forwarded. Without a bind, the
// agent treats the far host as this machine, so it shows that host restricted keys and loads libraries for it.
import { loadCrypto } from '../../../machine/crypto';
import { toBytes } from '../../../protocol/bytes';
import { ignoringErrors } from '../../../protocol/failure';
import { SshReader, sshString } from '../../../transport/ssh/keys';

const EXTENSION = 27;
const NAME = 'session-bind@openssh.com';
const FORWARDING = 1;

/** Undefined for a message that is not a session-bind. */
export function hostKeyOf(message: Uint8Array): Buffer | undefined {
  return ignoringErrors(() => {
    const reader = new SshReader(new SshReader(message).string());
    if (reader.byte() !== EXTENSION || reader.text() !== NAME) return undefined;
    const [hostKey, _sessionId, _signature, _flag] = [reader.string(), reader.string(), reader.string(), reader.byte()];
    return reader.done ? hostKey : undefined;
  });
}

/** The flag is not signed, so a login's bind serves for forwarding too, as it does in ssh. */
export function asForwarded(bind: Buffer): Buffer {
  return Buffer.concat([bind.subarray(0, -1), Uint8Array.of(FORWARDING)]);
}

/** A bind for a made-up host key. It matches no hop, so the agent hides ssh keys that are limited to a path of hops. */
export function throwawayBind(): Buffer {
  const { generateKeyPairSync, randomBytes, sign } = loadCrypto();
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const sessionId = randomBytes(32);
  const typed = (blob: Uint8Array) => sshString(sshString(toBytes('ssh-ed25519')), sshString(blob));
  return sshString(
    Uint8Array.of(EXTENSION),
    sshString(toBytes(NAME)),
    typed(publicKey.export({ type: 'spki', format: 'der' }).subarray(-32)),
    sshString(sessionId),
    typed(sign(null, sessionId, privateKey)),
    Uint8Array.of(FORWARDING),
  );
}
