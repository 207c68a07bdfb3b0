// What happens in a session, as a stream of events that goes on across an upgrade.

import { concat, toText } from '../../protocol/bytes';
import { plainText } from '../../protocol/plain-text';
import { type Happening, TAIL } from '../../protocol/script';
import { TailQueue } from '../../protocol/tail-queue';
import type { TailEvent } from './api';
import type { Daemon } from './daemon';

/** Turns happenings into events, and finds the gaps between their offsets. */
class Narrator {
  /** A chunk may end between the two bytes of a newline. */
  private carried = '';
  /** The pieces so far of output that the daemon had to cut. */
  private pieces: Uint8Array[] = [];

  constructor(
    private offset: number,
    private readonly ansi: boolean,
  ) {}

  *tell(happening: Happening): Generator<TailEvent> {
    if (happening.type !== 'attached' && happening.type !== 'output') return yield* this.announce(happening);
    if (happening.offset > this.offset)
      yield* this.announce({ type: 'skipped', bytes: happening.offset - this.offset });
    this.offset = happening.offset;
    if (happening.type === 'attached') return;
    this.offset += happening.bytes.length;
    this.pieces.push(happening.bytes);
    if (!happening.more) yield* this.flush();
  }

  *announce(event: TailEvent): Generator<TailEvent> {
    yield* this.flush();
    if (this.carried) yield { type: 'output', text: this.carried };
    this.carried = '';
    yield event;
  }

  private *flush(): Generator<TailEvent> {
    const printed = this.carried + toText(concat(this.pieces.splice(0)));
    this.carried = printed.endsWith('\r') ? '\r' : '';
    const text = plainText(this.carried ? printed.slice(0, -1) : printed, { ansi: this.ansi });
    if (text) yield { type: 'output', text };
  }
}

export async function* tail(
  daemon: Daemon,
  session: string,
  { ansi = false, signal }: { ansi?: boolean; signal?: AbortSignal } = {},
): AsyncGenerator<TailEvent, void> {
  signal?.throwIfAborted();
  const queue = new TailQueue();
  const controller = new AbortController();
  const abort = () => controller.abort(signal?.reason);
  let first: { id: string; offset: number } | undefined;
  let since: number | undefined;
  let over = false;
  let wake = () => {};
  const onEvent = (happening: Happening | null) => {
    if (happening?.type === 'attached') first ??= happening;
    if (happening?.type === 'attached') since = happening.offset;
    if (happening?.type === 'output') since = happening.offset + happening.bytes.length;
    if (happening) queue.push(happening);
    wake();
  };
  const finish = () => {
    over = true;
    wake();
  };
  const change = () =>
    new Promise<void>((resolve) => {
      wake = resolve;
    });
  const reply = daemon.ask(TAIL, () => ({ session: first?.id ?? session, since }), {
    signal: controller.signal,
    onEvent,
  });
  reply.then(finish, finish);
  signal?.addEventListener('abort', abort);
  try {
    while (!first && !over) await change();
    if (first) yield { type: 'attached', id: first.id };
    const narrator = new Narrator(first?.offset ?? 0, ansi);
    for (let next = queue.take(); next || !over; next = queue.take()) {
      signal?.throwIfAborted();
      if (next) yield* narrator.tell(next);
      else await change();
    }
    yield* narrator.announce({ type: 'exit', ...(await reply) });
  } finally {
    signal?.removeEventListener('abort', abort);
    controller.abort();
  }
}
