// The requests of all hosts, as the pages show them. The page in which the user accepts one carries it out.
import { Failure } from '../../../../protocol/failure';
import type { Request } from '../../../../protocol/link/responder';
import type { DraftResult } from '../../../../protocol/requests';
import { type Answer, ConsentQueue, type ConsentRequest } from '../../../core/laptop/consent';
import type { ACCEPT, RequestView } from '../../messages';

export interface Acceptance {
  /** The word on the button. */
  verb: string;
  run(page: Request<typeof ACCEPT>): Promise<DraftResult<typeof ACCEPT>>;
}

export class PageConsent {
  private readonly queue = new ConsentQueue<ConsentRequest & Acceptance & { id: number }>();
  private asked = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly onChange: () => void) {}

  get view(): RequestView | undefined {
    const { current, showing } = this.queue;
    return current && showing && { id: current.id, verb: current.verb, text: showing.text, behind: showing.behind };
  }

  ask(request: ConsentRequest, acceptance: Acceptance): Promise<Answer> {
    const answer = this.queue.ask({ ...request, ...acceptance, id: ++this.asked });
    this.advance();
    return answer.finally(() => this.advance());
  }

  accept(id: number, page: Request<typeof ACCEPT>): Promise<DraftResult<typeof ACCEPT>> {
    const { current } = this.queue;
    // Only the page knows when it drew the request, so the page keeps its button disabled for `ARM_MS`.
    if (current?.id !== id || !this.queue.accept(Infinity))
      throw new Failure('refused', 'that request is over', 'run its command again');
    return current.run(page);
  }

  dismiss(id: number): void {
    if (this.queue.current?.id === id) this.queue.dismiss();
  }

  private advance(): void {
    const now = Date.now();
    this.queue.advance(now);
    this.queue.drawn(now);
    clearTimeout(this.timer);
    if (this.queue.current) this.timer = setTimeout(() => this.advance(), this.queue.expiresAt - now).unref();
    this.onChange();
  }
}
