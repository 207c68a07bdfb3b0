// News for a page. One batch is on its way at a time and newer news replaces older, so a stopped page costs nothing.
import { stripControls } from '../../../protocol/text';
import type { News } from '../messages';

/** Notices that wait. The page has room to show no more at once. */
const NOTICES_MAX = 4;

export class Mailbox {
  private readonly waiting = new Map<string, () => News | undefined>();
  private deliver: ((news: News[]) => void) | undefined;
  private unanswered = false;
  private notices = 0;

  /** `make` is called when the news leaves. It replaces whatever waits under the same topic. */
  post(topic: string, make: () => News | undefined): void {
    this.waiting.set(topic, make);
    queueMicrotask(() => this.flush());
  }

  notify(text: string): void {
    this.post(`notice ${this.notices++ % NOTICES_MAX}`, () => ({ type: 'notice', text: stripControls(text) }));
  }

  cancel(topic: string): void {
    this.waiting.delete(topic);
  }

  /** The page has a new link, or with undefined none. */
  connect(deliver: ((news: News[]) => void) | undefined): void {
    this.deliver = deliver;
    this.answered();
  }

  answered(): void {
    this.unanswered = false;
    this.flush();
  }

  private flush(): void {
    if (this.unanswered || !this.deliver) return;
    const news = [...this.waiting.values()].flatMap((make) => make() ?? []);
    this.waiting.clear();
    this.unanswered = news.length > 0;
    if (this.unanswered) this.deliver(news);
  }
}
