// Replies to kitty's image protocol. Clients drop their terminals' replies, so the daemon's is the only one.
import { APC, ST } from '../codes';
import type { ControlString } from '../sequence';
import type { QueryContext } from '../state/state';
import { NO_REPLY } from './queries';

const TERMINALS = /^(kitty|ghostty|wezterm|konsole|iterm2)/i;

/** The actions that a terminal acknowledges: transmit, transmit and show, show, and add a frame. */
const ACKNOWLEDGED = /^[tTpf]$/;

type Keys = Record<string, string | undefined>;

/** The keys of an image command, or undefined for any other string. */
function keysOf({ kind, head }: ControlString): Keys | undefined {
  const list = kind === '_' ? /^G([^;]*)/.exec(head)?.[1] : undefined;
  return list === undefined ? undefined : Object.fromEntries(list.split(',').map((pair) => pair.split('=')));
}

/** Only a command with an id is replied to. `q=1` silences success, and `q=2` failure too. */
function reply({ i, p, q = '0' }: Keys, message: string, { report }: QueryContext): string {
  const quiet = Number(q) >= (message === 'OK' ? 1 : 2);
  if (!Number(i) || quiet || !TERMINALS.test(report.name ?? '')) return NO_REPLY;
  return `${APC}Gi=${Number(i)}${Number(p) ? `,p=${Number(p)}` : ''};${message}${ST}`;
}

export function isImageCommand(string: ControlString): boolean {
  return keysOf(string) !== undefined;
}

export function isImageQuery(string: ControlString): boolean {
  return keysOf(string)?.a === 'q';
}

/** The terminal may be on another machine, so images must come in the stream, not in files or shared memory. */
export function imageSupport(string: ControlString, context: QueryContext): string {
  const keys = keysOf(string) ?? {};
  return reply(keys, (keys.t ?? 'd') === 'd' ? 'OK' : 'EBADF:send the image in the stream', context);
}

export class ImageCommands {
  /** The first chunk of a command that has more to come. The later ones have no id. */
  private begun: Keys | undefined;

  /** The answer to a string that passes into the log. */
  acknowledge(string: ControlString, context: QueryContext): string {
    const chunk = keysOf(string);
    if (!chunk) return NO_REPLY;
    const keys = chunk.i ? chunk : { ...this.begun, ...chunk };
    this.begun = chunk.m === '1' ? { a: keys.a, i: keys.i, p: keys.p, q: keys.q } : undefined;
    return !this.begun && ACKNOWLEDGED.test(keys.a ?? 't') ? reply(keys, 'OK', context) : NO_REPLY;
  }
}
