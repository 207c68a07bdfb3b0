// Asks, on the terminal, whether to install mux on a host that lacks it or runs too old a daemon.
import { createInterface } from 'node:readline';
import { VERSION } from '../../../machine/installation';
import type { Failure } from '../../../protocol/failure';
import type { SshHost } from '../../../protocol/target';
import { stripControls } from '../../../protocol/text';
import type { Installed } from './messages';
import { install } from './send';

/** Rejects with `lack` unless the answer is yes. */
export async function offerInstall(host: SshHost, lack: Failure): Promise<Installed> {
  const upgrade = lack.code === 'old_daemon' ? ', and upgrade the daemon under its running shells' : '';
  process.stdout.write(`${stripControls(lack.summary)}. Install mux ${VERSION} there${upgrade}? [y/N] `);
  // The terminal's own line editing is used, so Ctrl-C and Ctrl-D do what they always do.
  const lines = createInterface({ input: process.stdin, terminal: false });
  const { value: answer = '', done } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (done) process.stdout.write('\n');
  if (!/^\s*y(es)?\s*$/i.test(answer)) throw lack;
  return install(host);
}
