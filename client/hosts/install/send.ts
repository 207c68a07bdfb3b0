// This machine's half of `mux install`: one ssh login that starts the installer on the host, and feeds it.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { programPath, VERSION } from '../../../machine/installation';
import { toBytes } from '../../../protocol/bytes';
import { Failure, failureFromLine, ignoringErrors } from '../../../protocol/failure';
import type { Pipe } from '../../../protocol/pipe';
import { shellQuote } from '../../../protocol/text';
import { nodeCommand } from '../../../transport/ssh/far-shell';
import { logIn } from '../../../transport/ssh/login';
import { PROXY_MAGIC } from '../../../transport/ssh/magic-line';
import type { Installed, Report } from './messages';
import { packFor } from './pack';
import { InstallProgress } from './progress';

/** The installer is too long for a command line, so this reads it from stdin and runs it. */
function bootstrap(size: number): string {
  return `let code = Buffer.alloc(0);
    process.stdin.on("data", function take(part) {
      code = Buffer.concat([code, part]);
      if (code.length < ${size}) return;
      process.stdin.off("data", take);
      (0, eval)(code.toString());
    });
    process.stdout.write(${JSON.stringify(PROXY_MAGIC)});`.replace(/\n\s*/g, ' ');
}

async function* reportsFrom(pipe: Pipe): AsyncGenerator<Report> {
  const input = new PassThrough();
  pipe.read({ data: (bytes) => input.write(bytes), close: () => input.end() });
  for await (const line of createInterface({ input })) {
    // A line may be cut short, or come from something that the login left running.
    const report: Report | undefined = ignoringErrors(() => JSON.parse(line));
    if (report?.kind) yield report;
  }
}

/** Returns how many bytes the host will count. */
function sendFiles(pipe: Pipe, destination: string, platform: string, progress: InstallProgress): number {
  const pack = packFor(platform);
  if (!pack) {
    throw new Failure(
      'unsupported',
      `${destination} is ${platform}, for which this mux has no pty module`,
      'install mux there with npm, which builds one',
    );
  }
  if (!pack.hasQuic) progress.say(`QUIC is left out, since this machine does not have it for ${platform}`);
  pipe.write(toBytes(`${JSON.stringify(pack.manifest)}\n`));
  pipe.write(pack.packed);
  progress.sent(0, pack.packed.length);
  return pack.packed.length;
}

function printSummary(
  destination: string,
  { muxd, otherMuxd, daemonRuns }: Installed,
  progress: InstallProgress,
): void {
  const host = shellQuote(destination);
  progress.say(`Installed mux ${VERSION} on ${destination}; run \`mux ${host}\``);
  if (otherMuxd) progress.say(`${otherMuxd} comes first there; remove it, or pass --muxd ${shellQuote(muxd)}`);
  if (daemonRuns) {
    const upgrade = `ssh ${host} ${shellQuote(shellQuote(muxd))} upgrade`;
    progress.say(`A daemon is running there; move it and its sessions to this version with \`${upgrade}\``);
  }
}

export async function install(destination: string): Promise<void> {
  const progress = new InstallProgress();
  const installer = readFileSync(programPath('installer'));
  progress.say(`Logging in to ${destination}`);
  const { pipe, failure } = await logIn(
    { destination, prompts: 'terminal', onMessage: (line) => progress.say(line) },
    nodeCommand(bootstrap(installer.length)),
  );
  try {
    pipe.write(installer);
    let total = 0;
    for await (const report of reportsFrom(pipe)) {
      if (report.kind === 'installed') return printSummary(destination, report, progress);
      if (report.kind === 'failed') throw failureFromLine('host_failed', `on ${destination}: ${report.message}`);
      if (report.kind === 'received') progress.sent(report.bytes, total);
      if (report.kind === 'host') {
        progress.say(`Found Node ${report.node} at ${report.nodePath}, on ${report.platform}`);
        total = sendFiles(pipe, destination, report.platform, progress);
      }
    }
    throw await failure();
  } finally {
    progress.finish();
    await pipe.close();
  }
}
