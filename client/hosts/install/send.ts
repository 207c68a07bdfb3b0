// This machine's half of `mux install`: one ssh login that starts the installer on the host, and feeds it.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { programPath, VERSION } from '../../../machine/installation';
import { slices, toBytes } from '../../../protocol/bytes';
import { Failure, failureFromLine, ignoringErrors } from '../../../protocol/failure';
import type { Pipe } from '../../../protocol/pipe';
import { formatSshHost, type SshHost, targetWords } from '../../../protocol/target';
import { shellQuote } from '../../../protocol/text';
import { pause } from '../../../protocol/wait';
import { NODE_MAJOR_MIN } from '../../../transport/ssh/far-shell';
import { logIn } from '../../../transport/ssh/login';
import type { Installed, Report } from './messages';
import { type NodeSource, nodeInFile, nodesFor } from './node-source';
import { packFor, requirePty } from './pack';
import { InstallProgress } from './progress';
import { installerCommand, platformOf } from './start-installer';

/** The shell script cannot say how much it has received, so Node is counted as it leaves, in pieces of this size. */
const PIECE_BYTES = 256 * 1024;
const DRAIN_POLL_MS = 2;

async function* reportsFrom(pipe: Pipe): AsyncGenerator<Report> {
  const input = new PassThrough();
  pipe.read({ data: (bytes) => input.write(bytes), close: () => input.end() });
  for await (const line of createInterface({ input })) {
    // A line may be cut short, or come from something that the login left running.
    const report: Report | undefined = ignoringErrors(() => JSON.parse(line));
    if (report?.kind) yield report;
  }
}

/** It ends early where ssh does. */
async function sendNode(pipe: Pipe, source: NodeSource, progress: InstallProgress): Promise<void> {
  const packed = gzipSync(await source.program(), { level: 3 });
  progress.say(`Sending ${source.name}`);
  pipe.write(toBytes(`${packed.length}\n`));
  let sent = 0;
  for (const piece of slices(packed, PIECE_BYTES)) {
    pipe.write(piece);
    while (pipe.queued > 0) await pause(DRAIN_POLL_MS);
    sent += piece.length;
    progress.show('Copying', sent, packed.length);
  }
}

/** Returns how many bytes the host will count. */
function sendFiles(pipe: Pipe, where: string, platform: string, progress: InstallProgress): number {
  const pack = packFor(platform, where);
  if (!pack.hasQuic) progress.say(`QUIC is left out, since this machine does not have it for ${platform}`);
  pipe.write(toBytes(`${JSON.stringify(pack.manifest)}\n`));
  pipe.write(pack.packed);
  progress.show('Copying', 0, pack.packed.length);
  return pack.packed.length;
}

function printSummary(host: SshHost, { muxd, otherMuxd, daemonRuns }: Installed, progress: InstallProgress): void {
  const words = targetWords(host);
  progress.say(`Installed mux ${VERSION} on ${formatSshHost(host)}; run \`mux ${words}\``);
  if (otherMuxd) progress.say(`${otherMuxd} comes first there; remove it, or pass --muxd ${shellQuote(muxd)}`);
  if (daemonRuns) {
    const upgrade = `ssh ${words} ${shellQuote(shellQuote(muxd))} upgrade`;
    progress.say(`A daemon is running there; move it and its sessions to this version with \`${upgrade}\``);
  }
}

/** `nodeFile` is used only if the host has no suitable Node. */
export async function install(host: SshHost, nodeFile?: string): Promise<void> {
  const where = formatSshHost(host);
  const progress = new InstallProgress();
  const installer = readFileSync(programPath('installer'));
  const given = nodeFile ? [await nodeInFile(nodeFile)] : undefined;
  progress.say(`Logging in to ${where}`);
  const { pipe, failure } = await logIn(
    { host, prompts: 'terminal', onMessage: (line) => progress.say(line) },
    installerCommand(installer.length),
  );
  try {
    let total = 0;
    /** The first is the one that is being tried. */
    let nodes: NodeSource[] = [];
    for await (const report of reportsFrom(pipe)) {
      switch (report.kind) {
        case 'no_node':
          if (nodes.length === 0) {
            const platform = platformOf(report.system);
            requirePty(platform, where);
            progress.say(`Found no Node ${NODE_MAJOR_MIN} or later, on ${platform}`);
            nodes = given ?? nodesFor(platform, progress);
          }
          await sendNode(pipe, nodes[0] as NodeSource, progress);
          break;
        case 'bad_node': {
          const said = report.said.replace(/^: /, '') || 'it printed nothing';
          const fault = `${nodes.shift()?.name} does not run on ${where} as Node ${NODE_MAJOR_MIN} or later (${said})`;
          if (nodes.length === 0) throw new Failure('unsupported', fault, 'pass a build for that host with --node');
          progress.say(fault);
          break;
        }
        case 'ready':
          pipe.write(installer);
          break;
        case 'host':
          if (nodes.length === 0)
            progress.say(`Found Node ${report.node} at ${report.nodePath}, on ${report.platform}`);
          else progress.say(`Sending mux ${VERSION}`);
          total = sendFiles(pipe, where, report.platform, progress);
          break;
        case 'received':
          progress.show('Copying', report.bytes, total);
          break;
        case 'installed':
          return printSummary(host, report, progress);
        case 'failed':
          throw failureFromLine('host_failed', `on ${where}: ${report.message}`);
      }
    }
    throw await failure();
  } finally {
    progress.finish();
    await pipe.close();
  }
}
