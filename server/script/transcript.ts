// Collects what a command prints, and removes what its shell printed around it.
import { MARK_OUT } from '../../protocol/script';
import { ByteQueue } from '../../terminal/byte-queue';
import { isContinuation } from '../../terminal/codes';
import { plainText, type Token, tokenize } from '../../terminal/tokens';

/** One command's output. Holds a large build's log, and fits in a reply even where every byte is invalid UTF-8. */
export const RUN_OUTPUT_MAX = 8 * 1024 * 1024;

/** Keeps the end of the output, where a failing command says why. */
export class Transcript {
  cutBytes = 0;
  private readonly kept = new ByteQueue();

  push(bytes: Uint8Array): void {
    const { kept } = this;
    kept.push(bytes);
    let excess = Math.max(kept.length - RUN_OUTPUT_MAX, 0);
    while (excess > 0 && isContinuation(kept.view(excess)[0] ?? 0)) excess++;
    kept.drop(excess);
    this.cutBytes += excess;
  }

  bytes(): Uint8Array {
    return this.kept.view();
  }
}

/** How far from either end of the output the shell's own text is looked for. More than a row of filler and a prompt. */
const LINE_SEARCHED = 16 * 1024;

/** zsh and fish end an unfinished line with a sign, a row of spaces and two CRs. Use on `maskSequences`' result. */
const LINE_FILLER = /\x1b*[%#⏎¶~]\x1b* +\r[^\r\n]{0,2} \r[^\n]*$/;

/** What `tput sgr0` prints beside an SGR sequence. */
const SELECT_ASCII = '\x1b(B';

/** Keeps every index, but turns each sequence into a run of one character: ESC if it sets the style, else NUL. */
function maskSequences(printed: string): string {
  const mask = ({ kind, text }: Token) =>
    (kind === 'style' || text === SELECT_ASCII ? '\x1b' : '\0').repeat(text.length);
  return tokenize(printed).reduce((masked, token) => masked + (token.kind === 'text' ? token.text : mask(token)), '');
}

/** Under `set -x`, the shell traces our own two commands as well. */
const OWN_TRACE = new RegExp(`^\\+\\S* eval .*\\r\\n|\\+\\S{0,80} ${MARK_OUT}\\r\\n$`, 'g');

const PASTE_OFF = '\x1b[?2004l';

export function withoutTrace(printed: string): string {
  return printed.endsWith(`${MARK_OUT}\r\n`) ? printed.replace(OWN_TRACE, '') : printed;
}

export function withoutFiller(printed: string): string {
  const end = printed.slice(-LINE_SEARCHED);
  const lastLine = end.slice(end.lastIndexOf('\n') + 1);
  const at = maskSequences(lastLine).search(LINE_FILLER);
  return at < 0 ? printed : printed.slice(0, at - lastLine.length);
}

/** The echo of one typed line ends with its newline, or where a line editor turns bracketed paste off. */
export function withoutEcho(printed: string, typed: string, editing: boolean): string {
  const echoed = editing || printed.split('\n', 1)[0]?.includes(/^[ -~]{0,10}/.exec(typed)?.[0] ?? '');
  if (!echoed) return printed;
  const released = editing ? printed.indexOf(PASTE_OFF) : -1;
  const end = Math.max(printed.indexOf('\n') + 1, released < 0 ? 0 : released + PASTE_OFF.length);
  const rest = printed.slice(end);
  // A line editor then sets its title and style, and returns to the first column.
  const lead = editing ? /^[\0\x1b]*\r(?!\n)/.exec(maskSequences(rest.slice(0, LINE_SEARCHED))) : null;
  return rest.slice(lead?.[0].length);
}

/** The unfinished last line is the next prompt. Any text on it before a repeat of the old prompt is still output. */
export function withoutPrompt(printed: string, prompt: string): string {
  const bare = withoutFiller(printed);
  if (bare !== printed || !prompt) return bare;
  const start = printed.lastIndexOf('\n') + 1;
  const last = plainText(printed.slice(start)).trimEnd();
  return printed.slice(0, start) + (last.endsWith(prompt) ? last.slice(0, -prompt.length) : '');
}
