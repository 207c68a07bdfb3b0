// Works out which of tmux's hooks a change calls for, by comparing the views before and after it. A change that a person
// makes in mux therefore runs the same hooks as one that a command makes.
import { isDeepStrictEqual } from 'node:util';
import type { Pane, TmuxSession, TmuxWindow, View } from './view';

export interface HookEvent {
  name: string;
  /** What the hook's commands are relative to. It may be of an earlier view, and gone. */
  pane: Pane | undefined;
  /** Such as `hook_session`. */
  variables: Record<string, string>;
}

export function sessionEvent(name: string, session: TmuxSession): HookEvent {
  return {
    name,
    pane: session.current.active,
    variables: { hook_session: session.id, hook_session_name: session.name },
  };
}

export function changesBetween(before: View, after: View, nameOf: (window: TmuxWindow) => string): HookEvent[] {
  const events: HookEvent[] = [];
  const ofWindow = (name: string, window: TmuxWindow) => {
    const { variables } = sessionEvent(name, window.session);
    events.push({
      name,
      pane: window.active,
      variables: { ...variables, hook_window: window.id, hook_window_name: nameOf(window) },
    });
  };
  for (const window of after.windows) {
    const old = before.window(window.id);
    if (old?.session.id !== window.session.id) ofWindow('window-linked', window);
    if (!old || old.model === window.model) continue;
    if (!isDeepStrictEqual(old.model.tree, window.model.tree)) ofWindow('window-layout-changed', window);
    if (old.active.id !== window.active.id) ofWindow('window-pane-changed', window);
    if (old.model.name !== window.model.name) ofWindow('window-renamed', window);
  }
  for (const session of after.sessions) {
    const old = before.session(session.id);
    if (!old) events.push(sessionEvent('session-created', session));
    if (old && old.name !== session.name) events.push(sessionEvent('session-renamed', session));
    if (old && old.current.id !== session.current.id) events.push(sessionEvent('session-window-changed', session));
  }
  for (const old of before.windows)
    if (after.window(old.id)?.session.id !== old.session.id) ofWindow('window-unlinked', old);
  for (const old of before.sessions) if (!after.session(old.id)) events.push(sessionEvent('session-closed', old));
  return events;
}
