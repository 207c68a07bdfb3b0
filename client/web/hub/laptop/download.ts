// Receives an accepted download from a host, and hands it to the browser: one file as it is, and anything else as a zip
// file. `mux download` succeeds only once the browser has taken all of it.
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { ZipFile } from 'yazl';
import { Failure } from '../../../../protocol/failure';
import type { FileReceiver } from '../../../../transport/files/receiver';
import { CANCELLED } from '../../../../transport/files/transfer-end';
import { downloadTarget } from '../../../core/laptop/download';
import type { Tickets } from '../tickets';
import { type PageRequest, staged } from './staging';

const CUT_SHORT = new Failure('failed', 'the browser did not take all of it', 'try again');

interface Body {
  name: string;
  size?: number;
  open(): Readable | Promise<Readable>;
}

async function zipOf(folder: string, signal: AbortSignal): Promise<Readable> {
  const zip = new ZipFile();
  const output = zip.outputStream as Readable;
  const fail = (error: Error) => output.destroy(error);
  zip.on('error', fail);
  for (const inner of (await readdir(folder, { recursive: true })).sort()) {
    const path = join(folder, inner);
    const stats = await stat(path);
    // In a zip file, these would separate folders and name a drive.
    const name = inner.replace(/[\\:]/g, '_');
    if (stats.isDirectory()) zip.addEmptyDirectory(name);
    else
      zip.addReadStreamLazy(name, { size: stats.size, mode: stats.mode }, (give) =>
        give(null, createReadStream(path, { signal }).on('error', fail)),
      );
  }
  zip.end();
  // An error after the response has ended has no other listener.
  return output.on('error', () => {});
}

async function bodyOf(folder: string, [first = '', ...more]: string[], signal: AbortSignal): Promise<Body> {
  const stats = await stat(first);
  if (more.length === 0 && stats.isFile()) {
    // A browser hangs up at the last byte. Without `end`, that can come before the read that finds the end of the file.
    const end = Math.max(stats.size - 1, 0);
    return { name: basename(first), size: stats.size, open: () => createReadStream(first, { end }) };
  }
  return { name: `${more.length === 0 ? basename(first) : 'download'}.zip`, open: () => zipOf(folder, signal) };
}

/** Resolves once the browser has begun to save it. From then on, the browser shows its progress and any failure. */
export function download(receiver: FileReceiver, page: PageRequest, tickets: Tickets): Promise<void> {
  const { contents, over: signal } = receiver;
  const cancel = () => receiver.stop(CANCELLED);
  let handedOver = () => {};
  const deliver = async (folder: string, paths: string[]) => {
    const { name, size, open } = await bodyOf(folder, paths, signal);
    const { response } = await tickets.issue('GET', signal, (ticket) => page.emit({ ticket, name }));
    page.signal.removeEventListener('abort', cancel);
    handedOver();
    response.setHeader('Content-Type', 'application/octet-stream').setHeader('Content-Disposition', 'attachment');
    if (size !== undefined) response.setHeader('Content-Length', size);
    await pipeline(await open(), response, { signal }).catch(() => Promise.reject(CUT_SHORT));
  };
  const receive = (folder: string) =>
    receiver.run(downloadTarget(folder), { tellsPaths: false, deliver: (paths) => deliver(folder, paths) });
  page.signal.addEventListener('abort', cancel);
  return new Promise((resolve, reject) => {
    handedOver = resolve;
    staged(page, () => ({ verb: 'Downloading', contents, end: receiver }), receive).catch((error) => {
      // The host learns nothing about this machine's folders.
      receiver.stop(new Failure('failed', 'muxweb cannot store it', 'see the notice in the page'));
      reject(error);
    });
  });
}
