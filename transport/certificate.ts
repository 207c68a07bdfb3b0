// The self-signed certificate that this user's daemons show on wss and quic, and the client's check of its pin.
import { createHash, createPrivateKey, KeyObject, webcrypto, X509Certificate } from 'node:crypto';
import { join } from 'node:path';
import { readText, writePrivate } from '../machine/files';
import { stateFolder } from '../machine/folders';
import { withLock } from '../machine/lock';
import { Failure, ignoringErrors, messageOf } from '../protocol/failure';
import { type Address, formatAddress } from '../protocol/target';

export interface Certificate {
  /** In PEM, as is the key. */
  cert: string;
  key: string;
  fingerprint: string;
}

/** A private key, then its certificate, in PEM. */
async function generate(): Promise<string> {
  const { X509CertificateGenerator } = await import('@peculiar/x509');
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  // A pin does not expire, and must hold where a clock is wrong.
  const validity = { notBefore: new Date('2000-01-01T00:00:00Z'), notAfter: new Date('9999-12-31T23:59:59Z') };
  const certificate = await X509CertificateGenerator.createSelfSigned({
    name: 'CN=muxd',
    keys,
    signingAlgorithm: algorithm,
    ...validity,
  });
  return `${KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' })}${certificate.toString('pem')}\n`;
}

function parse(pem: string, path: string): Certificate {
  // OpenSSL's error messages would not help.
  const certificate = ignoringErrors(() => new X509Certificate(pem));
  const key = ignoringErrors(() => createPrivateKey(pem));
  if (key && certificate?.checkPrivateKey(key)) {
    const keyPem = key.export({ type: 'pkcs8', format: 'pem' }).toString();
    return { cert: certificate.toString(), key: keyPem, fingerprint: fingerprintOf(certificate.raw) };
  }
  const summary = `the certificate in ${path} is damaged`;
  throw new Failure('certificate', summary, 'restore it, or remove it and give every client a new key');
}

async function create(path: string): Promise<string> {
  const pem = await generate();
  return withLock(path, () => {
    const existing = readText(path);
    if (existing === undefined) writePrivate(path, pem);
    return existing ?? pem;
  });
}

/** Creates the certificate on first use. A damaged one is never replaced, which would lock out every paired client. */
export async function loadCertificate(): Promise<Certificate> {
  const path = join(stateFolder(), 'certificate.pem');
  let pem: string;
  try {
    pem = readText(path) ?? (await create(path));
  } catch (error) {
    throw new Failure('certificate', `cannot keep a certificate in ${path} (${messageOf(error)})`, 'check that folder');
  }
  return parse(pem, path);
}

export function fingerprintOf(der: Uint8Array): string {
  return createHash('sha256').update(der).digest('base64url');
}

export function isPinned(der: Uint8Array | undefined, fingerprint: string | undefined): boolean {
  return der !== undefined && fingerprintOf(der) === fingerprint;
}

export function wrongCertificate(address: Address): Failure {
  const summary = `the certificate of ${formatAddress(address)} is not the one in the key, so the key was not sent`;
  return new Failure('certificate', summary, 'check the address, or get a new key from `muxd listen` there');
}
