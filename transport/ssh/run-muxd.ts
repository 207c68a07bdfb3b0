// Runs one command of a host's muxd, and shows what it prints.
import { pipeline } from 'node:stream/promises';
import { failureFromLine } from '../../protocol/failure';
import { formatSshHost, type SshHost } from '../../protocol/target';
import { sshArguments } from './arguments';
import { hostArguments, loginSettings } from './config';
import { endingFailure } from './failures';
import { muxdCommand } from './far-shell';
import { SshProcess } from './process';

/** Control characters other than newline and tab. They are removed, because the user's terminal would act on them. */
const CONTROLS = /[^\P{Cc}\n\t]/gu;

/** Resolves with 0 if the command succeeds, and rejects otherwise. ssh may ask its questions on the terminal. */
export async function runMuxd(host: SshHost, muxd: string | undefined, args: string[]): Promise<number> {
  const flags = sshArguments(await loginSettings(host), { batch: false, fresh: true });
  const command = muxdCommand(muxd, args);
  const ssh = new SshProcess({
    args: [...flags, ...hostArguments(host), command],
    env: process.env,
    detached: false,
    master: false,
  });
  ssh.child.stdin.end();
  const printed = pipeline(
    ssh.child.stdout.setEncoding('utf8'),
    async function* (texts) {
      for await (const text of texts) yield text.replace(CONTROLS, '');
    },
    process.stdout,
    { end: false },
  );
  const [exit] = await Promise.all([ssh.ended, printed]);
  const complaint = exit.stderr.findLast((line) => line.startsWith('muxd: '));
  if (exit.status === 0) return 0;
  if (complaint)
    throw failureFromLine('failed', `${formatSshHost(host)}: ${complaint.slice('muxd: '.length)}`, exit.status ?? 1);
  throw endingFailure(exit, { host, muxd, batch: false });
}
