// Small tools for tests of pipes and listeners.
import { mkdtempSync, rmSync } from 'node:fs';
import { onTestFinished, vi } from 'vitest';
import { loadCertificate } from '../certificate';
import { dialAddress, listenAt } from '../network';

/** A home folder, and so a state folder, that lasts for the test. */
export function temporaryHome() {
  const home = mkdtempSync('/tmp/mux-test-');
  vi.stubEnv('HOME', home);
  vi.stubEnv('XDG_STATE_HOME', '');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true, force: true });
  });
  return home;
}

/** Reads a pipe. `closed` resolves to all that came. */
export function collect(pipe) {
  const parts: Uint8Array[] = [];
  const all = () => Buffer.concat(parts);
  const closed = new Promise<Buffer>((resolve) =>
    pipe.read({ data: (bytes) => parts.push(bytes), close: () => resolve(all()) }),
  );
  return { closed, text: () => all().toString(), size: () => parts.reduce((sum, part) => sum + part.length, 0) };
}

/** Admits a peer at its first bytes, and sends everything back. */
export function echo(pipe, admit, close = () => {}) {
  pipe.read({
    data(bytes) {
      admit();
      pipe.write(bytes);
    },
    close,
  });
}

/** A listener on loopback with a certificate of its own, and the way to dial it. */
export async function serve(scheme, accept = echo) {
  temporaryHome();
  const certificate = await loadCertificate();
  const onError = (error) => {
    throw error;
  };
  const listener = await listenAt({ scheme, host: '127.0.0.1', port: 0 }, { certificate, accept, onError });
  onTestFinished(() => listener.close());
  const address = { scheme, host: '127.0.0.1', port: listener.port };
  const dial = async (port = listener.port) => {
    const pipe = await dialAddress({ ...address, port }, { fingerprint: certificate.fingerprint });
    onTestFinished(() => pipe.destroy());
    return pipe;
  };
  return { listener, address, certificate, dial };
}

/** Resolves once the text has gone through an echoing pipe and come back. */
export async function roundTrip(pipe, heard, text) {
  pipe.write(Buffer.from(text));
  await vi.waitUntil(() => heard.text().endsWith(text), { timeout: 20_000, interval: 2 });
}
