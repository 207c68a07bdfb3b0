// The new daemon's side of an upgrade. It touches no pty until the old daemon has said its last word, or has died.
import { Socket } from 'node:net';
import { VERSION } from '../../machine/installation';
import { messageOf } from '../../protocol/failure';
import { AgentFolder } from '../agent/folder';
import { Daemon } from '../daemon';
import type { Log } from '../log';
import { thaw } from './freeze';
import { Line, step } from './line';
import { watchOrphans } from './orphans';
import { DaemonState, HANDOVER_FORMAT, restoreDaemon, restoreSession, SessionState } from './state';

/** `onCreated` is called before anything is bound. */
export async function takeOver(fd: number, log: Log, onCreated: (daemon: Daemon) => void): Promise<Daemon> {
  const line = new Line(new Socket({ fd, readable: true, writable: true }));
  await line.send({ step: 'ready', version: VERSION, formats: [HANDOVER_FORMAT] });
  const state = await line.receive(DaemonState);
  const agents = new AgentFolder(state.agentFolder, log, state.refusals);
  const daemon = new Daemon({ socket: state.socket, foreground: state.foreground, agents, log });
  daemon.reception.hold();
  onCreated(daemon);
  restoreDaemon(daemon, state);
  for (let count = 0; count < state.sessions; count++) restoreSession(daemon, await line.receive(SessionState));

  // With the whole state here, this process is the shells' only hope if the old daemon dies. So it then goes on.
  const exchange = async (say: 'loaded' | 'bound', hear: 'bind' | 'serve') => {
    try {
      await line.send({ step: say });
      await line.receive(step(hear));
    } catch (error) {
      if (!line.closed) throw error;
    }
  };
  await exchange('loaded', 'bind');
  for (const gate of daemon.listeners.gates) await gate.open();
  // A direct link is only a short cut: its client falls back on ssh.
  for (const gate of daemon.direct.gates) await gate.open().catch((error) => log.note(messageOf(error)));
  if (!(await daemon.premises.claim(state.pid))) throw new Error(`another daemon has taken ${state.socket}`);
  await exchange('bound', 'serve');
  line.close();
  watchOrphans(daemon.sessions);
  thaw(daemon);
  return daemon;
}
