// What happens in a session, as a stream of events that goes on across an upgrade.

import { concat, toText } from '../../protocol/bytes';
import { TAIL, type TailEvent } from '../../protocol/script';
import { TailQueue } from '../../protocol/tail-queue';
import { Condition, timeLimit } from '../../protocol/wait';
import { plainText } from '../../terminal/tokens';
import type { TailEvent as ApiEvent } from './api';
import type { DaemonClient } from './daemon';

/** Turns the daemon's events into the library's, and finds the gaps between their offsets. */
class TailDecoder {
  /** A chunk may end between the two bytes of a newline. */
  private carried = '';
  /** The pieces so far of output that the daemon had to cut. */
  private pieces: Uint8Array[] = [];

  constructor(
    private offset: number,
    private readonly ansi: boolean,
  ) {}

  *decode(message: TailEvent): Generator<ApiEvent> {
    if (message.type !== 'attached' && message.type !== 'output') return yield* this.emit(message);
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
    yield event;
  }

  private *flush(): Generator<ApiEvent> {
    const printed = this.carried + toText(concat(this.pieces.splice(0)));
    this.carried = printed.endsWith('\r') ? '\r' : '';
    const text = plainText(this.carried ? printed.slice(0, -1) : printed, { ansi: this.ansi });
    if (text) yield { type: 'output', text };
  }
}

export async function* tail(
  daemon: DaemonClient,
  session: string,
  { ansi = false, signal }: { ansi?: boolean; signal?: AbortSignal } = {},
): AsyncGenerator<ApiEvent, void> {
  signal?.throwIfAborted();
  const queue = new TailQueue();
  const controller = new AbortController();
  const cancel = timeLimit(Infinity, signal, () => controller.abort(signal?.reason));
  let first: { id: string; offset: number } | undefined;
  let since: number | undefined;
  let over = false;
  const progress = new Condition();
  const onEvent = (message: TailEvent | null) => {
    if (message?.type === 'attached') first ??= message;
    if (message?.type === 'attached') since = message.offset;
    if (message?.type === 'output') since = message.offset + message.bytes.length;
    if (message) queue.push(message);
    progress.notify();
  };
  const finish = () => {
    over = true;
    progress.notify();
  };

  const params = () => ({ session: first?.id ?? session, since });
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
    yield* decoder.emit({ type: 'exit', ...(await reply) });
  } finally {
    cancel();
    controller.abort();
  }
}
