// Keeps the workspaces in step with sessions as they start, get the focus, end and are erased.
import { sessionsOf } from '../../protocol/workspace/workspace';
import type { Services } from '../services';

export function followSessions({ sessions, endings, saves, workspaces }: Services): void {
  /** Whether a client offers its agent to this session's workspace, and so will offer it to this session in a moment. */
  const isOffered = (id: string) => {
    const workspace = workspaces.running.placeOf(id)?.workspace;
    return (workspace ? sessionsOf(workspace) : []).some((member) =>
      [...(sessions.get(member)?.clients.attachments ?? [])].some(
        ({ offers, request }) => offers && request.showsWindows,
      ),
    );
  };
  sessions.events.on('added', (session, { isNew, placement, place }) => {
    place?.(session);
    workspaces.add(session.facts, placement);
    session.events.on('focus', () => workspaces.focus(session.id));
    if (isNew && isOffered(session.id)) session.clients.expectOffer();
  });
  endings.events.on('ending', ({ id }) => workspaces.refresh(id));
  saves.ended.events.on('erased', (id) => workspaces.remove([id]));
}
