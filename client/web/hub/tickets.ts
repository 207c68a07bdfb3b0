// Lets a page that has shown the token make one plain HTTP request, which is how a browser sends or saves a large file.
// A ticket is a random path. It is good once, so the browser's list of downloads holds no secret.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { randomId } from '../../../machine/random';
import { Failure } from '../../../protocol/failure';
import { timeLimit } from '../../../protocol/wait';
import { TICKET_MS } from '../limits';

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
}

const UNUSED = new Failure('timeout', 'the browser did not take it', 'try again, and allow it if the browser asks');

export class Tickets {
  /** By method and path. */
  private readonly waiting = new Map<string, (exchange: Exchange) => void>();

  /** Gives `tell` a new ticket, and resolves with the request that uses it. The caller must end the response. */
  issue(method: 'GET' | 'PUT', signal: AbortSignal, tell: (ticket: string) => void): Promise<Exchange> {
    const ticket = `/file/${randomId(32, 'base64url')}`;
    const key = `${method} ${ticket}`;
    return new Promise<Exchange>((resolve, reject) => {
      const cancel = timeLimit(TICKET_MS, signal, () => reject(UNUSED));
      this.waiting.set(key, (exchange) => {
        cancel();
        resolve(exchange);
      });
      tell(ticket);
    }).finally(() => this.waiting.delete(key));
  }

  /** Returns false, and leaves the response alone, if the request has no ticket. */
  redeem(exchange: Exchange): boolean {
    const key = `${exchange.request.method} ${exchange.request.url}`;
    this.waiting.get(key)?.(exchange);
    return this.waiting.delete(key);
  }
}
