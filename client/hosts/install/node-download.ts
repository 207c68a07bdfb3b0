// Fetches the official build of a pinned version of Node, checks it against its published digest, and caches it.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { writePrivate } from '../../../machine/files';
import { cacheFolder } from '../../../machine/folders';
import { Failure, messageOf } from '../../../protocol/failure';
import type { InstallProgress } from './progress';

/** A release with long-term support. From 25, Node's builds need libatomic, which a minimal Debian or Ubuntu lacks. */
export const PINNED_NODE = 'v24.24.0';

/** An archive is about 50 MB. */
const DOWNLOAD_MAX = 256 * 1024 * 1024;

const OTHER_WAYS = 'set NODEJS_ORG_MIRROR, or fetch a Node for that host yourself and pass it with --node';

/** A mirror's password moves from the URL to a header: `fetch` refuses it in a URL, and messages show the URL. */
function releaseFile(file: string): { url: string; headers: Record<string, string> } {
  const mirror = process.env.NODEJS_ORG_MIRROR || process.env.NVM_NODEJS_ORG_MIRROR || 'https://nodejs.org/dist';
  const text = `${mirror.replace(/\/+$/, '')}/${PINNED_NODE}/${file}`;
  if (!URL.canParse(text)) throw new Failure('failed', 'the mirror of Node is not a URL', OTHER_WAYS);
  const { origin, pathname, username, password } = new URL(text);
  const login = Buffer.from(percentDecode(`${username}:${password}`)).toString('base64');
  return { url: origin + pathname, headers: username ? { authorization: `Basic ${login}` } : {} };
}

async function download(file: string, onProgress?: (bytes: number, total: number) => void): Promise<Buffer> {
  const { url, headers } = releaseFile(file);
  try {
    const response = await fetch(url, { headers });
    if (!response.ok) throw new Error(`HTTP status ${response.status}`);
    const total = Number(response.headers.get('content-length'));
    const parts: Uint8Array[] = [];
    let size = 0;
    for await (const part of response.body ?? []) {
      parts.push(part);
      size += part.length;
      if (size > DOWNLOAD_MAX) throw new Error('it is too large');
      if (size <= total) onProgress?.(size, total);
    }
    return Buffer.concat(parts);
  } catch (error) {
    throw new Failure('unreachable', `cannot fetch ${url} (${messageOf((error as Error).cause ?? error)})`, OTHER_WAYS);
  }
}

/** Resolves with the path of the archive in the cache. */
export async function officialArchive(platform: string, progress: InstallProgress): Promise<string> {
  const file = `node-${PINNED_NODE}-${platform}.tar.gz`;
  const path = join(cacheFolder(), file);
  if (existsSync(path)) return path;
  const { url } = releaseFile(file);
  progress.say(`Fetching ${url}`);
  const digests = String(await download('SHASUMS256.txt')).split('\n');
  const [published] = digests.map((line) => line.trim().split(/\s+\*?/)).find(([, name]) => name === file) ?? [];
  if (!published) throw new Failure('unsupported', `no digest is published for ${file}`, OTHER_WAYS);
  const archive = await download(file, (bytes, total) => progress.show('Fetching', bytes, total));
  if (createHash('sha256').update(archive).digest('hex') !== published) {
    throw new Failure('failed', `${url} does not match its published digest`, `try again, ${OTHER_WAYS}`);
  }
  writePrivate(path, archive);
  return path;
}
