// Checks a listener's certificate against the fingerprint in a key.
import { createHash } from 'node:crypto';
import { Failure } from '../protocol/failure';
import { type Address, formatAddress } from '../protocol/target';

export function fingerprintOf(der: Uint8Array): string {
  return createHash('sha256').update(der).digest('base64url');
}

export function isPinned(der: Uint8Array | undefined, fingerprint: string | undefined): boolean {
  return der !== undefined && fingerprintOf(der) === fingerprint;
}

export function wrongCertificate(address: Address): Failure {
  return new Failure(
    'certificate',
    `the certificate of ${formatAddress(address)} is not the one in the key, so the key was not sent`,
    'check the address, or get a new key from `muxd listen` there',
  );
}
