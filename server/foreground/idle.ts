// Decides whether a session is idle: by its shell's prompt marks, else by its foreground job, else by silence.

import type { Mechanism } from '../../protocol/script';
import type { SessionInfo } from '../../protocol/session';
import type { PromptState } from '../shell/prompt';
import { type Foreground, isWaitingForInput, shellOf } from './snapshot';

/** How long a sleeping shell gets to act on what was typed, or to draw its prompt. */
const REACT_MS = 100;

/** How long a command gets to end after a key such as Ctrl-C, before it counts as still running. */
const INTERRUPT_MS = 500;

/** With nothing else to go by, this much silence is taken for the end. */
const SETTLE_MS = 500;

/** Distinguishes a prompt that has no mark from a question that the same shell asks with `read`. */
export const PROMPT_SIGN = /[$#%>λ\u2190-\uf8ff](\s|$)/;

export interface Observation {
  /** The shell's phase. Undefined where it has no marks, or has been replaced by `exec`. */
  phase: PromptState['phase'] | undefined;
  foreground: Foreground | undefined;
  /** Nothing has ever been typed. */
  untouched: boolean;
  /** Something has been printed since the last mark, or at all where there are none. */
  printed: boolean;
  /** Bracketed paste is on, so a line editor is reading, in a shell whose prompt hook a start-up file can remove. */
  mayBeUnmarkedPrompt: boolean;
  /** The text of the cursor's row. It is a function because reading it runs the emulator. */
  cursorRow(): string;
  /** Milliseconds since the last input, output and mark. Input does not count what `run` typed. */
  sinceInput: number;
  sinceOutput: number;
  sinceMark: number;
}

export interface IdleState {
  mechanism: Exclude<Mechanism, 'exit'>;
  /** `starting`: a shell is reading its start-up files. */
  state: 'idle' | 'busy' | 'starting';
  /** False while the state is about to change or has only just changed. A listing shows it anyway; a script waits. */
  settled: boolean;
}

type Verdict = Omit<IdleState, 'mechanism'>;

const STARTING: Verdict = { state: 'starting', settled: false };

function busy({ sinceInput }: Observation): Verdict {
  return { state: 'busy', settled: sinceInput >= INTERRUPT_MS };
}

function quietFor({ sinceInput, sinceOutput }: Observation, ms: number): boolean {
  return Math.min(sinceInput, sinceOutput) >= ms;
}

function byMarks(seen: Observation): Verdict {
  const { phase, foreground, printed, sinceInput, sinceMark } = seen;
  const asleep = !foreground || isWaitingForInput(foreground);
  if (phase === 'run') return busy(seen);
  if (phase !== 'prompt' && seen.mayBeUnmarkedPrompt && foreground?.own) {
    const state = PROMPT_SIGN.test(seen.cursorRow()) ? 'idle' : 'busy';
    return { state, settled: asleep && quietFor(seen, SETTLE_MS) };
  }
  if (phase === 'command') return busy(seen);
  if (phase === 'starting') return STARTING;
  if (phase === 'ending') return { state: 'idle', settled: false };
  if (sinceInput === Infinity) return { state: 'idle', settled: printed || sinceMark >= REACT_MS };
  // What was typed may be a command that the shell has yet to read.
  if (foreground && !foreground.own) return busy(seen);
  return { state: 'idle', settled: asleep && Math.min(sinceInput, sinceMark) >= REACT_MS };
}

function byForeground(seen: Observation, foreground: Foreground): Verdict {
  if (shellOf(foreground) && isWaitingForInput(foreground)) {
    return { state: 'idle', settled: quietFor(seen, seen.printed ? REACT_MS : SETTLE_MS) };
  }
  // Before anything is typed, what runs is a start-up file.
  return seen.untouched ? STARTING : busy(seen);
}

export function idleStateOf(seen: Observation): IdleState {
  const { phase, foreground } = seen;
  const shell = foreground && shellOf(foreground);
  const nested = shell && !foreground.own;
  if (phase && !nested) return { mechanism: 'marks', ...byMarks(seen) };
  if (foreground && (shell || !foreground.own)) return { mechanism: 'pgid', ...byForeground(seen, foreground) };
  return { mechanism: 'settle', state: 'idle', settled: quietFor(seen, SETTLE_MS) };
}

/** The `state` that a listing shows. A program that is no shell is running, however long it has been silent. */
export function listedState({ mechanism, state }: IdleState): SessionInfo['state'] {
  if (mechanism === 'settle' || state === 'busy') return 'running';
  return state === 'idle' ? 'idle' : 'unknown';
}
