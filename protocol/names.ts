// The names of sessions and workspaces.
//
// A workspace's name is one word. A session's name is one word, or two with a slash between them. Session names are flat
// and unique in a daemon. The first word also says which workspace a new session joins: `api` and `api/tests` both join
// the workspace `api`.
import { usageFailure } from './failure';

const WORD_MAX = 64;
export const WORD_ADVICE = `use 1 to ${WORD_MAX} letters, digits, ".", "_" or "-"`;
export const NAME_ADVICE = `${WORD_ADVICE}, after any WORKSPACE/`;

/** The ASCII test comes first because compiling the Unicode classes costs a millisecond of every start. */
export function isWorkspaceName(name: string): boolean {
  return /^[\w.-]{1,64}$/.test(name) || /^[\p{L}\p{M}\p{Nd}._-]{1,64}$/u.test(name);
}

export function isSessionName(name: string): boolean {
  const words = name.split('/');
  return words.length <= 2 && words.every(isWorkspaceName);
}

/** Returns the name in composed form, so that it matches however a keyboard spelled its accents. */
export function checkSessionName(name: string): string {
  const composed = name.normalize('NFC');
  if (isSessionName(composed)) return composed;
  throw usageFailure(`"${name.slice(0, 80)}" is not a session name`, NAME_ADVICE);
}

export function checkWorkspaceName(name: string): string {
  const composed = name.normalize('NFC');
  if (isWorkspaceName(composed)) return composed;
  throw usageFailure(`"${name.slice(0, 80)}" is not a workspace name`, WORD_ADVICE);
}

/** Makes a workspace's name of any text, such as a roster's name. */
export function toWorkspaceName(text: string): string {
  const word = text.normalize('NFC').replace(/[^\p{L}\p{M}\p{Nd}._-]+/gu, '-');
  return Array.from(word).slice(0, WORD_MAX).join('') || '-';
}

/** The workspace that a new session of this name joins. */
export function workspaceNamedIn(session: string): string {
  return session.split('/')[0] as string;
}

/** A session's name without its workspace. */
export function lastWordOf(session: string): string {
  return session.split('/').at(-1) as string;
}

/** Whether mux made up this session's name, as `3`, `api/2` or `api/2.3`, so that it tells a person nothing. */
export function isNumbered(session: string): boolean {
  return /^[\d.]+$/.test(lastWordOf(session));
}

/** A session's name once its workspace has been renamed. A name that does not mention the workspace stays. */
export function inRenamedWorkspace(session: string, from: string, to: string): string {
  return workspaceNamedIn(session) === from ? to + session.slice(from.length) : session;
}
