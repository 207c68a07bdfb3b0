// Lets the clients on this machine learn that one of them already listens for a forward.
//
// The client that has bound the listener records itself in a file, whose name is a hash of the host and the forward.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { readJson, writePrivate } from '../../../machine/files';
import { ensurePrivateFolder, runtimeFolder } from '../../../machine/folders';
import { identify, isRunning } from '../../../machine/processes/processes';
import { shortHash } from '../../../machine/registry';
import { ignoringErrors } from '../../../protocol/failure';
import { count } from '../../../protocol/fields';
import type { Forward } from '../../../protocol/forwarding';
import { resolvePaths } from './endpoints';

const Holder = v.object({ pid: count, start: v.string() });

/** A claim that cannot be read or written only costs the second client a notice, so errors are ignored. */
export class Claim {
  private readonly path: string;

  constructor(host: string, forward: Forward) {
    const { listen, to } = resolvePaths(forward);
    const ends = [listen, to].map((end) => end && ('path' in end ? end.path : [end.host, end.port]));
    this.path = join(runtimeFolder(), 'forwards', shortHash(JSON.stringify([host, ends])));
  }

  get held(): boolean {
    const holder = ignoringErrors(() => ensurePrivateFolder(runtimeFolder()) ?? readJson(this.path, Holder));
    return holder !== undefined && isRunning(holder);
  }

  take(): void {
    ignoringErrors(() => {
      ensurePrivateFolder(runtimeFolder());
      writePrivate(this.path, JSON.stringify(identify()), { durable: false });
    });
  }

  release(): void {
    ignoringErrors(() => rmSync(this.path));
  }
}
