// What a program has printed, and how far a test has read it.
import { StringDecoder } from 'node:string_decoder';

/** Older text is forgotten, so that a flood costs bounded memory. */
const KEPT_MAX = 64 * 1024 * 1024;

/** How far back a match may begin in text that has already been searched in vain. */
const OVERLAP = 16 * 1024;

function bounded(text: string): string {
  return text.length > KEPT_MAX ? text.slice(-KEPT_MAX / 2) : text;
}

export class OutputRecord {
  text = '';
  private readonly decoder = new StringDecoder('utf8');
  /** Unread text is these two together. Only the second is searched. */
  private searched = '';
  private fresh = '';

  get unread(): string {
    return this.searched + this.fresh;
  }

  add(bytes: Buffer): void {
    const text = this.decoder.write(bytes);
    this.text = bounded(this.text + text);
    this.fresh = bounded(this.fresh + text);
  }

  /** Makes all unread text searchable again, for a new pattern. */
  rewind(): void {
    this.fresh = this.unread;
    this.searched = '';
  }

  /** Reads through the first match, if there is one by now. */
  take(pattern: RegExp): { match: RegExpExecArray; read: string } | undefined {
    const match = pattern.exec(this.fresh);
    const end = match ? match.index + match[0].length : Math.max(this.fresh.length - OVERLAP, 0);
    const read = this.searched + this.fresh.slice(0, end);
    this.fresh = this.fresh.slice(end);
    this.searched = match ? '' : bounded(read);
    return match ? { match, read } : undefined;
  }

  takeAll(): string {
    const { unread } = this;
    this.searched = '';
    this.fresh = '';
    return unread;
  }
}

/** A string matches itself. */
export function asPattern(pattern: string | RegExp): RegExp {
  return typeof pattern === 'string' ? new RegExp(pattern.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')) : pattern;
}
