// The side that makes requests: matches each event and reply to its request.

import type { Failure } from '../failure';
import type { Message } from '../messages';
import type { DraftParams, EventOf, Method, Result } from '../requests';
import { check } from './check';
import type { Link } from './link';
import { failureOf } from './problem';

export interface CallOptions<M extends Method> {
  /** Aborting tells the daemon to give the request up, and rejects with the signal's reason. */
  signal?: AbortSignal;
  /** `id` is the request's own. */
  onEvent?(event: EventOf<M>, id: number): void;
}

interface Call {
  event(event: unknown): void;
  reply(reply: Message<'reply'>): void;
  fail(failure: unknown): void;
}

export class Caller {
  private readonly calls = new Map<number, Call>();
  private nextId = 1;
  private failure: Failure | undefined;

  constructor(private readonly link: Link) {
    link.handle({
      event: (id, { event }) => this.calls.get(id)?.event(event),
      reply: (id, reply) => this.calls.get(id)?.reply(reply),
    });
    link.onClose((failure) => {
      this.failure = failure;
      for (const call of [...this.calls.values()]) call.fail(failure);
    });
  }

  /** Rejects with the daemon's Failure, or with the reason that the link closed. */
  call<M extends Method>(method: M, params: DraftParams<M>, options: CallOptions<M> = {}): Promise<Result<M>> {
    const { signal, onEvent } = options;
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      signal?.throwIfAborted();
      const id = this.nextId++;
      const finish = () => {
        this.calls.delete(id);
        signal?.removeEventListener('abort', abort);
      };
      const fail = (failure: unknown) => {
        finish();
        reject(failure);
      };
      const abort = () => {
        this.link.sendRaw('cancel', id);
        fail(signal?.reason);
      };
      signal?.addEventListener('abort', abort);
      this.calls.set(id, {
        fail,
        event: (event) => {
          if (method.event) onEvent?.(check(method.event, event, `an event of "${method.name}"`) as EventOf<M>, id);
        },
        reply: ({ result, error }) => {
          if (error) return fail(failureOf(error));
          resolve(check(method.result, result, `a reply to "${method.name}"`));
          finish();
        },
      });
      try {
        this.link.send('request', id, { method: method.name, params });
      } catch (error) {
        fail(error);
      }
    });
  }
}
