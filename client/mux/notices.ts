// Decides when each notice shows, and when it counts as read.

/** A notice waits this long, so that the notices of a command that ends at once go to stderr instead. */
const DELAY_MS = 150;
const SHOW_MS = 5000;

/** A keystroke does not dismiss a notice younger than this, which nobody can have read yet. */
const READ_MS = 1000;

/** More than anyone can read within `SHOW_MS`. */
export const NOTICES_MAX = 8;

interface Notice {
  text: string;
  /** When it begins to show. */
  from: number;
}

export class Notices {
  private notices: Notice[] = [];
  private begun = false;

  /** Called when mux takes over the terminal. Earlier notices are timed from now. */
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

  /** The notices that have not been visible long enough to be read. */
  unread(now: number): string[] {
    return this.notices.flatMap(({ text, from }) => (now < from + READ_MS ? text : []));
  }

  /** Called at each keystroke. Returns whether any notice was dismissed. */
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
