// Finds a Node for a host that has none.
import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, usageFailure } from '../../../protocol/failure';
import { officialArchive, PINNED_NODE } from './node-download';
import type { InstallProgress } from './progress';

/** Node is about 100 MB. */
const PROGRAM_MAX = 512 * 1024 * 1024;

/** The versions that still get security fixes, and that start on a minimal host. */
const SUITABLE_VERSION = /^v(22|24)\./;

export interface NodeSource {
  /** How messages refer to this Node. */
  name: string;
  program(): Promise<Buffer>;
}

/** Runs the system's tar, because the `tar` library cannot read a .tar.xz. */
async function tar(...args: string[]): Promise<Buffer> {
  return (await promisify(execFile)('tar', args, { encoding: 'buffer', maxBuffer: PROGRAM_MAX })).stdout;
}

async function programIn(archive: string): Promise<Buffer> {
  try {
    const member = /^(?!-)(.*\/)?bin\/node$/m.exec(String(await tar('-tf', archive)))?.[0];
    if (!member) throw new Error('it has no bin/node');
    return await tar('-xOf', archive, member);
  } catch (error) {
    const cause = /^tar: .*|^\w+: stdin: .*/m.exec(messageOf(error))?.[0] ?? messageOf(error);
    throw usageFailure(`cannot take Node out of ${archive} (${cause})`, 'remove it, or name another with --node');
  }
}

/** Reads the file of `--node` at once, so that a wrong name is reported before the login. */
export async function nodeInFile(file: string): Promise<NodeSource> {
  const unreadable = (error: unknown) => {
    throw usageFailure(`cannot read ${file} (${messageOf(error)})`, 'give --node a Node program or an archive of one');
  };
  const program = await (/\.(tar(\.\w+)?|tgz)$/.test(file)
    ? programIn(resolve(file))
    : readFile(file).catch(unreadable));
  return { name: file, program: async () => program };
}

/** False for a distribution's build of Node, which loads shared libraries that the host will lack. */
function isSelfContained(): boolean {
  return !Object.entries(process.config.variables).some(
    ([name, value]) => (name.startsWith('node_shared') && String(value) === 'true') || /icu-system/.test(String(value)),
  );
}

/**
 * The Nodes to try on a host, in order. This machine's own can fail there, if it needs a newer C library. One of an
 * unsuitable version comes last, for when the official one cannot be fetched.
 */
export function nodesFor(platform: string, progress: InstallProgress): NodeSource[] {
  const own = { name: `this machine's Node ${process.version}`, program: () => readFile(process.execPath) };
  const official = {
    name: `the official Node ${PINNED_NODE}`,
    program: async () => programIn(await officialArchive(platform, progress)),
  };
  if (platform !== `${process.platform}-${process.arch}` || !isSelfContained()) return [official];
  return SUITABLE_VERSION.test(process.version) ? [own, official] : [official, own];
}
