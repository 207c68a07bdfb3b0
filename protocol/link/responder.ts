// The side that answers requests: runs each one's handler, and sends its events and its one reply.

import { asFailure, Failure } from '../failure';
import { REQUESTS_MAX } from '../limits';
import type { DraftResult, EventOf, Method, Params } from '../requests';
import { check } from './check';
import type { Link } from './link';
import { problemOf } from './problem';
import type { Source } from './send-scheduler';

export interface Request<M extends Method> {
  id: number;
  /** Aborts when the caller cancels, its link ends, or the reply has been sent. */
  signal: AbortSignal;
  emit(event: EventOf<M>): void;
}

/** A method whose result has no required field may return nothing. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function with no return value is typed as void.
type Returned<M extends Method> = DraftResult<M> | (Record<never, never> extends DraftResult<M> ? void : never);

export type Handler<M extends Method> = (params: Params<M>, request: Request<M>) => Returned<M> | Promise<Returned<M>>;

/** Returns a function that has `send` called once when the link next has room, however often it is called meanwhile. */
export function latestOnly(link: Link, send: () => void): () => void {
  const source: Source = {
    lane: 'output',
    pull() {
      send();
      return false;
    },
  };
  return () => link.wake(source);
}

export class Responder {
  private readonly handlers = new Map<string, (params: unknown, request: Request<Method>) => unknown>();
  private readonly running = new Map<number, AbortController>();

  constructor(
    private readonly link: Link,
    /** Why a method has no handler on this link. */
    private readonly explainMissing: (method: string) => Failure,
    /** Called for an error that is not a Failure, and so is a bug. */
    private readonly onFault: (error: unknown) => void,
  ) {
    link.handle({
      request: (id, { method, params }) => void this.answer(id, method, params),
      cancel: (id) => this.running.get(id)?.abort(),
    });
    link.onClose(() => {
      for (const controller of this.running.values()) controller.abort();
    });
  }

  serve<M extends Method>(method: M, handler: Handler<M>): void {
    this.handlers.set(method.name, (params, request) =>
      handler(check(method.params, params ?? {}, `a request "${method.name}"`), request as Request<M>),
    );
  }

  private async answer(id: number, method: string, params: unknown): Promise<void> {
    const controller = new AbortController();
    const { signal } = controller;
    const fail = (error: unknown) => {
      if (signal.aborted) return;
      if (!(error instanceof Failure)) this.onFault(error);
      this.link.send('reply', id, { error: problemOf(asFailure(error)) });
    };
    // An event is mostly sent from a listener, where a throw would end the link and not the request.
    const emit = (event: unknown) => {
      try {
        if (!signal.aborted) this.link.send('event', id, { event });
      } catch (error) {
        fail(error);
        controller.abort();
      }
    };
    try {
      const handler = this.handlers.get(method);
      if (!handler) throw this.explainMissing(method);
      if (this.running.size >= REQUESTS_MAX || this.running.has(id)) {
        throw new Failure('busy', 'this link has too many requests in progress', `keep to ${REQUESTS_MAX} at once`);
      }
      this.running.set(id, controller);

      const result = (await handler(params, { id, signal, emit })) ?? {};
      if (!signal.aborted) this.link.send('reply', id, { result });
    } catch (error) {
      fail(error);
    } finally {
      if (this.running.get(id) === controller) this.running.delete(id);
      controller.abort();
    }
  }
}
