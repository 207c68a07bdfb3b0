// The private socket between the old daemon and the new one. It carries msgpack values, each after its length.
//
// A shell lives for as long as some process holds its pty master. So the old daemon starts the new one as a child that
// inherits every master, and then they take these steps:
//
//     old (successor.ts)                                  new (predecessor.ts)
//                                     <-- ready           says which state formats it reads
//     freezes, and closes its links   state -->           restores each part, frozen
//                                     <-- loaded
//     closes its network listeners    bind -->            binds the ports, and renames its sockets over the old ones
//                                     <-- bound
//                                     serve -->           starts to read and write the ptys
//
// The new daemon touches no pty before `serve`, so until then the old one can kill it and go on. If the old one dies
// after it has sent the state, the new one carries on alone. Afterwards the old process is still the parent of the
// shells, and stays to report their exit statuses; see exit-relay.ts.
import type { Duplex } from 'node:stream';
import * as v from 'valibot';
import { check } from '../../protocol/link/check';
import { pack, unpack } from '../../protocol/link/msgpack';
import { Condition, within } from '../../protocol/wait';

/** A step that takes longer than this has hung. Starting Node on a loaded machine takes a second or two. */
export const STEP_MS = 20_000;

export const Ready = v.object({ step: v.literal('ready'), version: v.string(), formats: v.array(v.number()) });
export const step = (name: 'loaded' | 'bind' | 'bound' | 'serve') => v.object({ step: v.literal(name) });

export class HandoverChannel {
  private ended = false;
  private readonly readable = new Condition();

  constructor(private readonly stream: Duplex) {
    const end = () => {
      this.ended = true;
      this.readable.notify();
    };
    stream.on('error', end).on('end', end).on('close', end).on('readable', this.readable.notify);
  }

  /** Resolves when the value has been written, so that no more than one session's state is in memory at a time. */
  send(value: unknown): Promise<void> {
    const body = Buffer.from(pack(value));
    const length = Buffer.alloc(4);
    length.writeUInt32LE(body.length);
    this.stream.write(length);
    return inTime(
      new Promise((resolve, reject) => this.stream.write(body, (error) => (error ? reject(error) : resolve()))),
    );
  }

  async receive<Schema extends v.GenericSchema>(schema: Schema): Promise<v.InferOutput<Schema>> {
    const length = (await this.read(4)).readUInt32LE();
    return check(schema, unpack(await this.read(length), 'a handover'), 'a handover');
  }

  get closed(): boolean {
    return this.ended || this.stream.destroyed;
  }

  close(): void {
    this.stream.destroy();
  }

  private async read(count: number): Promise<Buffer> {
    for (; ; await inTime(this.readable.next())) {
      const bytes: Buffer | null = this.stream.read(count);
      if (bytes?.length === count) return bytes;
      if (bytes || this.ended) throw new Error('the other daemon hung up');
    }
  }
}

async function inTime(step: Promise<void>): Promise<void> {
  const done = step.then(() => true);
  if (!(await within(STEP_MS, done))) throw new Error(`the other daemon was silent for ${STEP_MS / 1000} s`);
}
