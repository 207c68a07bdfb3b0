// What this machine remembers of each daemon's ports from one attach to the next, in forwards.json in the state folder.
import { join } from 'node:path';
import * as v from 'valibot';
import { readJson, readText, writePrivate } from '../../../machine/files';
import { stateFolder } from '../../../machine/folders';
import { withLock } from '../../../machine/lock';
import { Endpoint } from '../../../protocol/endpoint';
import { ignoringErrors, messageOf } from '../../../protocol/failure';
import type { Forward } from '../../../protocol/forwarding';
import { withoutRepeats } from '../../../protocol/text';
import { resolvePaths, sameListener } from './endpoints';

/** Forwards of one daemon. Each holds a port here at every attach, so the oldest is forgotten. */
export const REMEMBERED_MAX = 32;

/** Offers that are remembered, over all daemons. It is some weeks of work. */
export const OFFERED_MAX = 256;

const Memory = v.object({
  format: v.literal(1),
  /** Oldest first. `daemon` is a `daemonKey`. */
  forwards: v.array(
    v.object({
      daemon: v.string(),
      flag: v.picklist(['L', 'R', 'D']),
      spec: v.string(),
      listen: Endpoint,
      to: v.optional(Endpoint),
    }),
  ),
  /** `SESSION_ID:PORT` for each port that has been offered, oldest first. */
  offered: v.array(v.string()),
});
type Memory = v.InferOutput<typeof Memory>;

export class PortMemory {
  private readonly path = join(stateFolder(), 'forwards.json');
  private writes = Promise.resolve();
  private readonly complain = withoutRepeats((text) => this.notify(text));

  constructor(
    private readonly daemon: string,
    private readonly notify: (text: string) => void,
  ) {}

  /** The forwards that were added by key. */
  forwards(): Forward[] {
    const all = this.read()?.forwards ?? [];
    // Without a destination, -R would be a proxy into this machine's network, which only the ssh config can ask for.
    return all.flatMap(({ daemon, ...forward }) =>
      daemon === this.daemon && !forward.to === (forward.flag === 'D') ? forward : [],
    );
  }

  remember(forward: Forward): void {
    const { flag, spec, listen, to } = resolvePaths(forward);
    this.change((memory) => {
      const forwards = [...this.without(memory, forward), { daemon: this.daemon, flag, spec, listen, to }];
      const dropped = forwards.filter(({ daemon }) => daemon === this.daemon).slice(0, -REMEMBERED_MAX);
      return { ...memory, forwards: forwards.filter((each) => !dropped.includes(each)) };
    });
  }

  forget(forward: Forward): void {
    this.change((memory) => ({ ...memory, forwards: this.without(memory, forward) }));
  }

  offered(): string[] {
    return this.read()?.offered ?? [];
  }

  noteOffered(keys: string[]): void {
    this.change((memory) => ({ ...memory, offered: [...memory.offered, ...keys].slice(-OFFERED_MAX) }));
  }

  /** Resolves when every change so far is in the file. */
  written(): Promise<void> {
    return this.writes;
  }

  private without({ forwards }: Memory, forward: Forward): Memory['forwards'] {
    return forwards.filter((each) => each.daemon !== this.daemon || !sameListener(each, resolvePaths(forward)));
  }

  /** Undefined where the file is damaged, or of a later format. Such a file is left as it is. */
  private read(): Memory | undefined {
    if (ignoringErrors(() => !readText(this.path)?.trim())) return { format: 1, forwards: [], offered: [] };
    const memory = readJson(this.path, Memory);
    if (!memory) this.complain(`cannot read ${this.path}, so no forwards are remembered; remove it`);
    return memory;
  }

  private change(edit: (memory: Memory) => Memory): void {
    const rewrite = () => {
      const memory = this.read();
      if (memory) writePrivate(this.path, `${JSON.stringify(edit(memory))}\n`, { durable: false });
    };
    this.writes = this.writes
      .then(() => withLock(this.path, rewrite))
      .catch((error) => this.complain(`cannot remember the forwards: ${messageOf(error)}`));
  }
}
