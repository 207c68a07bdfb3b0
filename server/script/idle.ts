// Decides whether a session is idle: by its prompt marks, else by its foreground process, else by silence.
import type { Mechanism } from '../../protocol/script';
import type { PromptState } from '../shell/prompt';
import type { Foreground } from './foreground';

/** How long a sleeping shell gets to act on what was typed, or to draw its prompt. */
const REACT_MS = 100;

/** How long a command gets to end after a key such as Ctrl-C, before it counts as still running. */
const INTERRUPT_MS = 500;

/** With nothing else to go by, this much silence is taken for the end. */
const SETTLE_MS = 500;

/** Distinguishes a shell's prompt from a question that `read -e` asks with the same line editor. */
const PROMPT_SIGN = /[$#%>λ\u2190-\uf8ff](\s|$)/;

export interface Observation {
  /** The shell's phase. Undefined where it has no marks, or has been replaced by `exec`. */
  phase: PromptState['phase'] | undefined;
  foreground: Foreground | undefined;
  /** Nothing has ever been typed. */
  untouched: boolean;
  /** Something has been printed since the last mark, or at all where there are none. */
  printed: boolean;
  /** Bracketed paste is on, as it is while a line editor reads. */
  editing: boolean;
  /** The text of the cursor's row. It is a function because reading it runs the emulator. */
  cursorRow(): string;
  /** Milliseconds since each. Input does not count what `run` typed. */
  sinceInput: number;
  sinceOutput: number;
  sinceMark: number;
}

export interface IdleState {
  mechanism: Exclude<Mechanism, 'exit'>;
  /** `unsure` becomes one of the others with time. */
  state: 'idle' | 'busy' | 'unsure';
}

function running({ sinceInput }: Observation): IdleState['state'] {
  return sinceInput < INTERRUPT_MS ? 'unsure' : 'busy';
}

function quietFor({ sinceInput, sinceOutput }: Observation, ms: number): boolean {
  return Math.min(sinceInput, sinceOutput) >= ms;
}

/**
 * A file that was sourced by hand can remove the prompt hook. Bracketed paste still shows that the editor is reading.
 */
function isEditing({ foreground, editing }: Observation): boolean {
  return editing && !!foreground?.own && foreground.shell !== 'fish';
}

function byMarks(seen: Observation): IdleState['state'] {
  const { phase, foreground, printed, sinceInput, sinceMark } = seen;
  if (phase === 'run') return running(seen);
  if (phase !== 'prompt' && isEditing(seen)) {
    if (!foreground?.asleep || !quietFor(seen, SETTLE_MS)) return 'unsure';
    return PROMPT_SIGN.test(seen.cursorRow()) ? 'idle' : 'busy';
  }
  if (phase === 'command') return running(seen);
  if (phase !== 'prompt') return 'unsure';
  if (sinceInput === Infinity) return printed || sinceMark >= REACT_MS ? 'idle' : 'unsure';
  // What was typed may be a command that the shell has yet to read.
  if (foreground && !foreground.own) return running(seen);
  return Math.min(sinceInput, sinceMark) >= REACT_MS && foreground?.asleep !== false ? 'idle' : 'unsure';
}

function byForeground(seen: Observation, { shell, asleep }: Foreground): IdleState['state'] {
  if (shell && asleep) return quietFor(seen, seen.printed ? REACT_MS : SETTLE_MS) ? 'idle' : 'unsure';
  // Before anything is typed, what runs is a start-up file.
  return seen.untouched ? 'unsure' : running(seen);
}

export function idleStateOf(seen: Observation): IdleState {
  const { phase, foreground } = seen;
  const nested = foreground?.shell && !foreground.own;
  if (phase && !nested) return { mechanism: 'marks', state: byMarks(seen) };
  if (foreground && (foreground.shell || !foreground.own)) {
    return { mechanism: 'pgid', state: byForeground(seen, foreground) };
  }
  return { mechanism: 'settle', state: quietFor(seen, SETTLE_MS) ? 'idle' : 'unsure' };
}
