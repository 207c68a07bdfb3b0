// What a new session inherits, besides its folder: from the process that asks for it, and from that one's terminal.
import * as v from 'valibot';
import { count, dictionary } from './fields';
import { lazyObject } from './lazy-schema';

/** A number in the kernel's unit, or "unlimited". */
const limit = v.pipe(v.string(), v.regex(/^(\d{1,20}|unlimited)$/));

export const ProcessAttributes = lazyObject(() => ({
  umask: v.pipe(count, v.maxValue(0o777)),
  nice: v.pipe(v.number(), v.integer()),
  /** Soft and hard, by their names in /proc/PID/limits, such as "open files". */
  limits: v.record(v.string(), v.tuple([limit, limit])),
}));
export type ProcessAttributes = v.InferOutput<typeof ProcessAttributes>;

/** What describes the terminal and the language, and so belongs to the client even when the session is far away. */
export const TERMINAL_VARIABLE = /^(TERM|COLORTERM|TERM_PROGRAM(_VERSION)?|LANG|LANGUAGE|LC_[A-Z]+)$/;

/** The process that sessions inherit from, where a launch says nothing else: an ssh login, or the daemon itself. */
export const Origin = lazyObject(() => ({
  env: dictionary,
  attributes: v.optional(ProcessAttributes),
  /** The terminal's variables that `SetEnv` in the user's ssh config gives. They override the client's own. */
  setEnv: v.optional(dictionary),
}));
export type Origin = v.InferOutput<typeof Origin>;

/**
 * The settings of a terminal that are its user's choice, by stty's names. The others, such as `echo`, are the passing
 * state of some program. A key's value is such as "^H" or "undef", and a switch's is "on" or "off".
 */
export const TERMINAL_KEYS = 'intr quit erase kill eof eol eol2 start stop susp rprnt werase lnext discard'.split(' ');
export const TERMINAL_SWITCHES = 'ixon ixoff ixany imaxbel echoe echok echoke echoctl noflsh tostop'.split(' ');
