// This machine's half of `mux install`: one ssh login that starts the installer on the host, and feeds it.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { programPath, VERSION } from '../../../machine/installation';
import { slices, toBytes } from '../../../protocol/bytes';
import { Failure, failureFromLine, hasCode, ignoringErrors, messageOf } from '../../../protocol/failure';
import type { Pipe } from '../../../protocol/link/pipe';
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

/** Node is sent in pieces of this size, and progress is counted here, because the shell script cannot report any. */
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

/** The program of the first Node that can be had. Those before it are removed from `nodes`. */
async function firstAvailable(nodes: NodeSource[], progress: InstallProgress): Promise<Buffer> {
  try {
    return await (nodes[0] as NodeSource).program();
  } catch (error) {
    if (nodes.length === 1 || !hasCode(error, 'unreachable')) throw error;
    progress.say(`Doing without ${nodes.shift()?.name}: ${messageOf(error)}`);
    return firstAvailable(nodes, progress);
  }
}

/** Also resolves if ssh ends half-way. The caller then finds that the reports have ended. */
async function sendNode(pipe: Pipe, nodes: NodeSource[], progress: InstallProgress): Promise<void> {
  const packed = gzipSync(await firstAvailable(nodes, progress), { level: 3 });
  progress.say(`Sending ${nodes[0]?.name}`);
  pipe.write(toBytes(`${packed.length}\n`));
  let sent = 0;
  for (const piece of slices(packed, PIECE_BYTES)) {
    pipe.write(piece);
    while (pipe.queued > 0) await pause(DRAIN_POLL_MS);
    sent += piece.length;
    progress.show('Copying', sent, packed.length);
  }
}

/** Resolves with the archive's size. The host reports how much of it has arrived. */
async function sendFiles(pipe: Pipe, where: string, platform: string, progress: InstallProgress): Promise<number> {
  const { archive, hasQuic } = await packFor(platform, where);
  if (!hasQuic) progress.say(`QUIC is left out, since this machine does not have it for ${platform}`);
  pipe.write(toBytes(`${archive.length}\n`));
  pipe.write(archive);
  progress.show('Copying', 0, archive.length);
  return archive.length;
}

/** Throws where a daemon could not be upgraded. */
function summarize(host: SshHost, { muxd, otherMuxd, upgrades }: Installed, progress: InstallProgress): void {
  const where = formatSshHost(host);
  progress.say(`Installed mux ${VERSION} on ${where}; run \`mux ${targetWords(host)}\``);
  if (otherMuxd) progress.say(`${otherMuxd} comes first there; remove it, or pass --muxd ${shellQuote(muxd)}`);
  for (const { socket, done, said } of upgrades) if (done) progress.say(`At ${socket}, ${said}`);
  const left = upgrades.find(({ done }) => !done);
  if (left)
    throw failureFromLine('host_failed', `the daemon at ${left.socket} on ${where} was not upgraded: ${left.said}`);
}

/** `nodeFile` is used only if the host has no suitable Node. */
export async function install(host: SshHost, nodeFile?: string): Promise<Installed> {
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
    /** The Nodes that are left to send to a host without one. The first is being tried. */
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
          await sendNode(pipe, nodes, progress);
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
          total = await sendFiles(pipe, where, report.platform, progress);
          break;
        case 'received':
          progress.show('Copying', report.bytes, total);
          break;
        case 'installed':
          summarize(host, report, progress);
          return report;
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
