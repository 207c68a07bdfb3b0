// Spells a desktop notification for the user's terminal. No one sequence works in all of them.
import { DCS, OSC, ST } from '../../../terminal/codes';
import { takesQueries } from '../../../terminal/input/probe';

const BELL = '\x07';

/** Terminals that take OSC 9 read a text that begins with a digit as one of ConEmu's commands, such as 5 or 12. */
const osc9 = (text: string) => `${OSC}9;${/^\d/.test(text) ? 'mux: ' : ''}${text}${BELL}`;
const osc777 = (text: string) => `${OSC}777;notify;mux;${text}${BELL}`;
const osc99 = (text: string) => `${OSC}99;;${text}${ST}`;

/** The first pattern that matches the terminal's name counts. Where a terminal may show nothing, a bell marks its window. */
const SPELLINGS: [RegExp, (text: string) => string][] = [
  // Only some distributions' builds of VTE have OSC 777, and only recent versions of Windows Terminal.
  [/^(vte|windows terminal)/i, (text) => osc777(text) + BELL],
  [/^(konsole|rxvt|contour)/i, osc777],
  [/^(vscode|xterm\.js)/i, (text) => osc99(text) + BELL],
  // tmux passes the sequence on only with `allow-passthrough`.
  [/^tmux/, (text) => `${DCS}tmux;\x1b${osc9(text)}${ST}${BELL}`],
  [/^(apple_terminal|alacritty|xterm\()/i, () => BELL],
];

/** A terminal passes its variables on to any terminal that is started from it, so they are only a second best. */
function nameInEnvironment({ TERM = '', TERM_PROGRAM, ...env }: NodeJS.ProcessEnv): string {
  if (/^(rxvt|alacritty|foot|contour|xterm-(kitty|ghostty))/.test(TERM)) return TERM;
  const others = (env.VTE_VERSION && 'vte') || (env.KONSOLE_VERSION && 'konsole');
  return TERM_PROGRAM || others || (env.WT_SESSION ? 'windows terminal' : '');
}

/** `text` must have no control characters. `name` is the terminal's reply to XTVERSION, if it gave one. */
export function desktopNotification(text: string, name: string | undefined, env: NodeJS.ProcessEnv): string {
  if (!takesQueries(env.TERM ?? '')) return BELL;
  const terminal = name || nameInEnvironment(env);
  const spell = SPELLINGS.find(([pattern]) => pattern.test(terminal))?.[1] ?? osc9;
  // A semicolon would end the text in some terminals, and makes WezTerm drop it.
  return spell(text.replaceAll(';', ','));
}
