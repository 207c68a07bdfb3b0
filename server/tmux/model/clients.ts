// tmux's clients: each `mux` that shows a window of this daemon.
import { fillsScreen } from '../../../protocol/messages';
import { Condition, timeLimit } from '../../../protocol/wait';
import type { PeerAttachment } from '../../session/clients/attachment';
import type { Session } from '../../session/session';
import type { Sessions } from '../../session/sessions';

export interface TmuxClient {
  /** Its terminal, such as `/dev/pts/3`, where that is on this machine. */
  name: string;
  /** The session that it has in focus, which may be a popup, and its attachment to that. */
  process: Session;
  attachment: PeerAttachment;
}

/** The one that was typed at last comes first. */
export function listClients(sessions: Sessions): TmuxClient[] {
  const byLink = new Map<object, TmuxClient>();
  for (const process of sessions.all()) {
    for (const attachment of process.clients.attachments) {
      const { request, view, peer, place, standing } = attachment;
      if (!request.showsWindows || standing) continue;
      if (!(view.focused ?? fillsScreen(view)) && (view.kind === 'none' || byLink.has(peer))) continue;
      byLink.set(peer, { name: place.tty ?? `client-${peer.client ?? peer.label}`, process, attachment });
    }
  }
  return [...byLink.values()].sort((a, b) => b.attachment.peer.typedAt - a.attachment.peer.typedAt);
}

/** Waits until the client is as wanted. It is undefined once it has left. Resolves with false after `ms`. */
export async function untilClient(
  sessions: Sessions,
  { attachment: { peer } }: TmuxClient,
  isAsWanted: (client: TmuxClient | undefined) => boolean,
  ms: number,
): Promise<boolean> {
  const holds = () => isAsWanted(listClients(sessions).find(({ attachment }) => attachment.peer === peer));
  const progress = new Condition();
  let overdue = false;
  const cancel = timeLimit(ms, undefined, () => {
    overdue = true;
    progress.notify();
  });
  sessions.events.on('change', progress.notify);
  await progress.until(() => overdue || holds());
  sessions.events.off('change', progress.notify);
  cancel();
  return holds();
}

/** Has the client focus a session. Under a popup it has arrived when it shows that popup. */
export function turnClient(sessions: Sessions, client: TmuxClient, to: Session, popups: string[], ms: number) {
  const { peer, id } = client.attachment;
  peer.workspaceFeed?.flush(to.id);
  peer.link.send('switch', id, { id: to.id, name: to.name });
  return untilClient(sessions, client, (now) => now?.process === to || popups.includes(now?.process.id ?? ''), ms);
}
