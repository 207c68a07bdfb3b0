// For the setting `tmux: true`: the variables of a session that mux itself is about to start.
import { workspaceNamedIn } from '../../../protocol/names';
import type { Newcomer, TmuxVariables } from '../../session/factory';
import type { TmuxServer } from './server';

/** Call it in the turn that starts the session, so that no other workspace takes the next number meanwhile. */
export function variablesFor(server: TmuxServer, { name, placement, restoredFrom }: Newcomer): TmuxVariables {
  const { notes, state, daemon, services } = server;
  const { stored } = services.workspaces;
  server.settle();
  const beside = restoredFrom ?? (placement && 'session' in placement ? placement.session : '');
  const workspace =
    stored.placeOf(beside)?.workspace ??
    stored.named(placement?.kind === 'workspace' ? placement.name : workspaceNamedIn(name));
  const number = (workspace && notes.workspaces[workspace.id]?.number) ?? state.next.session;
  const TMUX = `${daemon.socket},${process.pid},${number}`;
  // The commands of a popup, or of a key, are about the pane that it was started from.
  if (placement?.kind === 'popup' || placement?.kind === 'job') return { env: { TMUX }, keep: () => {} };
  const note = notes.sessions[restoredFrom ?? ''] ?? { number: server.takeNumber('pane'), options: {} };
  const keep = (id: string) => {
    notes.sessions[id] = note;
  };
  return { env: { TMUX, TMUX_PANE: `%${note.number}` }, keep };
}
