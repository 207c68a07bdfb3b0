// Decides when each notice shows, and when it has been seen.

/** A command that ends at once is over by then, and its notices go to stderr instead. */
const DELAY_MS = 150;
const SHOW_MS = 5000;

/** Until then a key does not dismiss a notice, since it was typed before anyone could have read it. */
const READ_MS = 1000;

/** More than can be read in the time that they show. */
export const NOTICES_MAX = 8;

interface Notice {
  text: string;
  /** When it begins to show. */
  from: number;
}

export class Notices {
  private notices: Notice[] = [];
  private begun = false;

  /** There is a screen now. Notices that came before it start their time from here. */
  begin(now: number): void {
    this.begun = true;
    for (const notice of this.notices) notice.from = now + DELAY_MS;
  }

  add(text: string, now: number): void {
    const current = this.current(now);
    if (current.some((notice) => notice.text === text)) return;
    this.notices = [...current, { text, from: this.begun ? now + DELAY_MS : Infinity }].slice(-NOTICES_MAX);
  }

  showing(now: number): string[] {
    return this.current(now).flatMap(({ text, from }) => (from <= now ? text : []));
  }

  /** Those that nobody has had the time to read. */
  unread(now: number): string[] {
    return this.notices.flatMap(({ text, from }) => (now < from + READ_MS ? text : []));
  }

  /** A key was pressed. Returns whether that dismissed any. */
  dismiss(now: number): boolean {
    const { length } = this.notices;
    if (length > 0) this.notices = this.notices.filter(({ from }) => now < from + READ_MS);
    return this.notices.length < length;
  }

  /** When `showing` next changes by itself, or Infinity. */
  nextChange(now: number): number {
    return Math.min(...this.current(now).map(({ from }) => (from > now ? from : from + SHOW_MS)));
  }

  private current(now: number): Notice[] {
    return this.notices.filter(({ from }) => now < from + SHOW_MS);
  }
}
