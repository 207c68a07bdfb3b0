// The private line between the old daemon and the new: msgpack values, each after its length.
import type { Duplex } from 'node:stream';
import * as v from 'valibot';
import { check, pack, unpack } from '../../protocol/codec';

/** A step that takes longer than this has hung. Starting Node on a loaded machine takes a second or two. */
const STEP_MS = 20_000;

/** The steps, in order. The new daemon says `ready`, `loaded` and `bound`; the old one says the others. */
export const Ready = v.object({ step: v.literal('ready'), version: v.string(), formats: v.array(v.number()) });
export const step = (name: 'loaded' | 'bind' | 'bound' | 'serve') => v.object({ step: v.literal(name) });

export class HandoverChannel {
  private ended = false;

  constructor(private readonly stream: Duplex) {
    const end = () => {
      this.ended = true;
    };
    stream.on('error', end).on('end', end).on('close', end);
  }

  /** Resolves when the value has left, so that no more than one session's state is in memory at a time. */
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
    const { stream } = this;
    for (;;) {
      const bytes: Buffer | null = stream.read(count);
      if (bytes?.length === count) return bytes;
      if (bytes || this.ended) throw new Error('the other daemon hung up');
      let wake = () => {};
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      for (const event of ['readable', 'end', 'close']) stream.on(event, wake);
      await inTime(woken).finally(() => {
        for (const event of ['readable', 'end', 'close']) stream.off(event, wake);
      });
    }
  }
}

function inTime(promise: Promise<void>): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`the other daemon was silent for ${STEP_MS / 1000} s`)), STEP_MS);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
