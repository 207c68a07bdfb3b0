// SSH's binary encoding (RFC 4251), and public keys and certificates in it (OpenSSH's PROTOCOL.certkeys).
import { loadCrypto } from '../../machine/crypto';
import { ignoringErrors } from '../../protocol/failure';

/** Each method throws a RangeError where the bytes run out. */
export class SshReader {
  private rest: Buffer;

  constructor(bytes: Uint8Array) {
    this.rest = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get done(): boolean {
    return this.rest.length === 0;
  }

  bytes(count: number): Buffer {
    if (count > this.rest.length) throw new RangeError('the message is cut short');
    const bytes = this.rest.subarray(0, count);
    this.rest = this.rest.subarray(count);
    return bytes;
  }

  byte(): number {
    return this.bytes(1).readUInt8();
  }

  string(): Buffer {
    return this.bytes(this.bytes(4).readUInt32BE());
  }

  text(): string {
    return this.string().toString();
  }
}

export function sshString(...parts: Uint8Array[]): Buffer {
  const whole = Buffer.concat([Buffer.alloc(4), ...parts]);
  whole.writeUInt32BE(whole.length - 4);
  return whole;
}

export interface SshCertificate {
  /** The public key that the certificate is for. */
  key: Buffer;
  principals: string[];
  authority: Buffer;
}

/** How many strings follow the type in a public key. */
const KEY_FIELDS: [type: RegExp, count: number][] = [
  [/^ssh-ed25519$/, 1],
  [/^(ssh-rsa|ecdsa-.*|sk-ssh-ed25519)$/, 2],
  [/^sk-ecdsa-/, 3],
  [/^ssh-dss$/, 4],
];

/** Undefined for a plain key, and for anything malformed. The certificate's signature is not checked. */
export function parseCertificate(blob: Uint8Array): SshCertificate | undefined {
  return ignoringErrors(() => {
    const reader = new SshReader(blob);
    const [, type = ''] = /^(.+)-cert-v01@openssh\.com$/.exec(reader.text()) ?? [];
    const [, length] = KEY_FIELDS.find(([pattern]) => pattern.test(type)) ?? [];
    if (!length) return undefined;
    const strings = (count: number) => Array.from({ length: count }, () => reader.string());
    const [_nonce, ...fields] = strings(1 + length);
    const _serialAndKind = reader.bytes(12);
    const _id = reader.string();
    const list = new SshReader(reader.string());
    const _validity = reader.bytes(16);
    const _optionsAndExtensions = strings(3);
    const principals: string[] = [];
    while (!list.done) principals.push(list.text());
    const plainType = Buffer.from(type.startsWith('sk-') ? `${type}@openssh.com` : type);
    return {
      key: Buffer.concat([plainType, ...fields].map((field) => sshString(field))),
      principals,
      authority: reader.string(),
    };
  });
}

/** Reads the public key or the certificate that begins a private key in an agent request. Throws if it is cut short. */
export function readPublicPart(reader: SshReader): Buffer {
  const type = reader.string();
  if (type.includes('-cert-v01@')) return reader.string();
  const [, length = 0] = KEY_FIELDS.find(([pattern]) => pattern.test(type.toString().replace(/@.*/, ''))) ?? [];
  if (length === 0) throw new RangeError('the type of key is unknown');
  const fields = Array.from({ length }, () => reader.string());
  // A private RSA key has its modulus first, and a public one its exponent.
  if (type.toString() === 'ssh-rsa') fields.reverse();
  return Buffer.concat([type, ...fields].map((field) => sshString(field)));
}

/** The key itself, or the one that a certificate is for. */
export function plainKey(blob: Buffer): Buffer {
  return parseCertificate(blob)?.key ?? blob;
}

/** As `ssh-keygen -l` prints it. */
export function keyFingerprint(blob: Buffer): string {
  return `SHA256:${loadCrypto().createHash('sha256').update(plainKey(blob)).digest('base64').replace(/=+$/, '')}`;
}
