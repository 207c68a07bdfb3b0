// What happens in a session, as a stream of events that goes on across an upgrade or a crash.

import { concat, toText } from '../../protocol/bytes';
import { READ_TO_END, TAIL, type TailEvent } from '../../protocol/script';
import { TailQueue } from '../../protocol/tail-queue';
import { Condition, timeLimit } from '../../protocol/wait';
import { plainText } from '../../terminal/tokens';
import type { TailEvent as ApiEvent } from './api';
import type { DaemonClient } from './daemon';

/** Turns the daemon's events into the library's, and finds the gaps between their offsets. */
class TailDecoder {
  /** The reader has missed some of the output. */
  skipped = false;
  /** A chunk may end between the two bytes of a newline. */
  private carried = '';
  /** The pieces received so far of a chunk of output that the daemon had to split. */
  private pieces: Uint8Array[] = [];

  constructor(
    private offset: number,
    private readonly ansi: boolean,
  ) {}

  *decode(message: TailEvent): Generator<ApiEvent> {
    if (message.type === 'event') {
      const { event } = message;
      return yield* this.emit(event.type === 'crash' ? { type: 'skipped', bytes: null } : event);
    }
    if (message.offset > this.offset) yield* this.emit({ type: 'skipped', bytes: message.offset - this.offset });
    this.offset = message.offset;
    if (message.type === 'attached') return;
    this.offset += message.bytes.length;
    this.pieces.push(message.bytes);
    if (!message.more) yield* this.flush();
  }

  *emit(event: ApiEvent): Generator<ApiEvent> {
    yield* this.flush();
    if (this.carried) yield { type: 'output', text: this.carried };
    this.carried = '';
    this.skipped ||= event.type === 'skipped';
    yield event;
  }

  private *flush(): Generator<ApiEvent> {
    const printed = this.carried + toText(concat(this.pieces.splice(0)));
    this.carried = printed.endsWith('\r') ? '\r' : '';
    const text = plainText(this.carried ? printed.slice(0, -1) : printed, { ansi: this.ansi });
    if (text) yield { type: 'output', text };
  }
}

/** `readsAll`: the caller shows every event to a reader, so a job that exits 0 need not be kept on disk. */
export async function* tail(
  daemon: DaemonClient,
  session: string,
  { ansi = false, signal, readsAll }: { ansi?: boolean; signal?: AbortSignal; readsAll: boolean },
): AsyncGenerator<ApiEvent, void> {
  signal?.throwIfAborted();
  const queue = new TailQueue();
  const controller = new AbortController();
  const cancel = timeLimit(Infinity, signal, () => controller.abort(signal?.reason));
  let first: { id: string; offset: number } | undefined;
  const since = { offset: 0, serial: 0 };
  let over = false;
  const progress = new Condition();
  const params = { session, confirms: readsAll };
  const onEvent = (message: TailEvent | null) => {
    if (message?.type === 'attached') {
      first ??= message;
      since.offset = message.offset;
      Object.assign(params, { session: first.id, since });
    }
    if (message?.type === 'output') since.offset = message.offset + message.bytes.length;
    else if (message) since.serial = message.serial;
    if (message) queue.push(message);
    progress.notify();
  };
  const finish = () => {
    over = true;
    progress.notify();
  };

  const reply = daemon.ask(TAIL, params, { signal: controller.signal, onEvent });
  reply.then(finish, finish);

  try {
    await progress.until(() => first || over);
    if (first) yield { type: 'attached', id: first.id };
    const decoder = new TailDecoder(first?.offset ?? 0, ansi);
    for (let next = queue.take(); next || !over; next = queue.take()) {
      signal?.throwIfAborted();
      if (next) yield* decoder.decode(next);
      else await progress.next();
    }
    const exit = { type: 'exit', ...(await reply) } as const;
    for (const event of decoder.emit(exit)) {
      if (event === exit && first && readsAll && !decoder.skipped) await daemon.tell(READ_TO_END, { id: first.id });
      yield event;
    }
  } finally {
    cancel();
    controller.abort();
  }
}
