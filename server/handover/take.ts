// The new daemon's side of an upgrade. It touches no pty until the old daemon has said its last word, or has died.
import { Socket } from 'node:net';
import { VERSION } from '../../machine/installation';
import { messageOf } from '../../protocol/failure';
import { AgentFolder } from '../agent/folder';
import { Daemon } from '../daemon';
import type { Log } from '../log';
import { HandoverChannel, step } from './channel';
import { thaw } from './freeze';
import { watchOrphans } from './orphans';
import { DaemonState, HANDOVER_FORMAT, restoreDaemon, restoreSession, SessionState } from './state';

/** `onCreated` is called before anything is bound. */
export async function takeOver(fd: number, log: Log, onCreated: (daemon: Daemon) => void): Promise<Daemon> {
  const channel = new HandoverChannel(new Socket({ fd, readable: true, writable: true }));
  await channel.send({ step: 'ready', version: VERSION, formats: [HANDOVER_FORMAT] });
  const state = await channel.receive(DaemonState);
  const agents = new AgentFolder(state.agentFolder, log, state.refusals);
  const daemon = new Daemon({ socket: state.socket, foreground: state.foreground, agents, log });
  daemon.acceptor.hold();
  onCreated(daemon);
  restoreDaemon(daemon, state);
  for (let count = 0; count < state.sessions; count++) restoreSession(daemon, await channel.receive(SessionState));

  // With the whole state here, this process is the shells' only hope if the old daemon dies. So it then goes on.
  const exchange = async (say: 'loaded' | 'bound', hear: 'bind' | 'serve') => {
    try {
      await channel.send({ step: say });
      await channel.receive(step(hear));
    } catch (error) {
      if (!channel.closed) throw error;
    }
  };
  await exchange('loaded', 'bind');
  for (const gate of daemon.listeners.listeners) await gate.open();
  // A direct link is only a short cut: its client falls back on ssh.
  for (const gate of daemon.direct.listeners) await gate.open().catch((error) => log.note(messageOf(error)));
  if (!(await daemon.files.claim(state.pid))) throw new Error(`another daemon has taken ${state.socket}`);
  await exchange('bound', 'serve');
  channel.close();
  watchOrphans(daemon.sessions);
  thaw(daemon);
  return daemon;
}
