import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatKey, parseKey } from '../protocol/key';
import { loadCertificate } from './certificate';
import { temporaryHome } from './testing/pipes';

const certificateFile = () => join(temporaryHome(), '.local/state/mux/certificate.pem');

test('loads that race get one private certificate, whose fingerprint fits in a key', async () => {
  const file = certificateFile();
  const [first, second] = await Promise.all([loadCertificate(), loadCertificate()]);
  expect(second).toEqual(first);
  expect(await loadCertificate()).toEqual(first);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const key = { secret: 'a'.repeat(43), fingerprint: first.fingerprint };
  expect(parseKey(formatKey(key))).toEqual(key);
});

test('a damaged one is reported and left as it is', async () => {
  certificateFile();
  const other = await loadCertificate();
  const file = certificateFile();
  const { cert, key } = await loadCertificate();
  for (const text of ['', key, cert, key + cert.slice(0, 200), other.key + cert]) {
    writeFileSync(file, text);
    await expect(loadCertificate()).rejects.toThrow(`the certificate in ${file} is damaged`);
    expect(readFileSync(file, 'utf8')).toBe(text);
  }
  writeFileSync(file, `\ufeff${key}\n${cert}`.replaceAll('\n', '\r\n'));
  expect((await loadCertificate()).cert).toBe(cert);
});
