// Runs this process as the daemon.
import { VERSION } from '../machine/installation';
import { Failure } from '../protocol/failure';
import { EXIT_OUTRUN, REBIND_SIGNAL } from '../transport/local';
import { AgentFolder, newAgentFolderPath } from './agent/folder';
import { Daemon } from './daemon';
import { fileLog, logFile } from './log';

/** From here on a fault is logged, and the daemon goes on: exiting would take every shell with it. */
function tend(daemon: Daemon): void {
  const { log } = daemon.options;
  process.removeAllListeners('uncaughtException');
  process.on('uncaughtException', (error) => log.fault('the daemon', error));
  process.on('SIGTERM', () => void daemon.stop());
  process.on('SIGINT', () => void daemon.stop());
  process.on('SIGHUP', () => log.note('ignored a hang-up'));
  process.stderr.on('error', () => {});
}

/** `onDemand`: a client started it, and it exits with its last session. */
export async function runDaemon(socket: string, { onDemand }: { onDemand: boolean }): Promise<void> {
  const log = fileLog(logFile(socket));
  const daemon = new Daemon({ socket, foreground: !onDemand, agents: new AgentFolder(newAgentFolderPath(), log), log });
  // Clients may send this as soon as there is a record, and by default it kills.
  process.on(REBIND_SIGNAL, () => void daemon.premises.repair());
  if (!(await daemon.premises.claim())) {
    const message = `a daemon already runs at ${socket}; use it, or end it with \`muxd stop\``;
    throw new Failure('exists', message, onDemand ? EXIT_OUTRUN : undefined);
  }
  tend(daemon);
  log.note(`muxd ${VERSION} runs at ${socket}`);
  daemon.reviewSoon();
  daemon.premises.sweep().catch((error) => log.fault('the sweep', error));
  await daemon.done;
}
