// Runs this process as the daemon: a new one, or the successor in an upgrade.
import { once } from 'node:events';
import { VERSION } from '../machine/installation';
import { Failure } from '../protocol/failure';
import { EXIT_ALREADY_RUNNING, findDaemon } from '../transport/local';
import { Daemon } from './daemon';
import type { ExitStatusRelay } from './handover/exit-relay';
import { Predecessor } from './handover/predecessor';
import { HANDOVER_VARIABLE } from './handover/successor';
import { fileLog, type Log, logFile } from './log';

async function startFresh(socket: string, log: Log, onDemand: boolean): Promise<Daemon> {
  const daemon = new Daemon({ socket, foreground: !onDemand }, log);
  // A client has looked for a daemon already, before it started this process.
  const running = onDemand ? undefined : (await findDaemon(socket))?.destroy();
  if (!running && (await daemon.start())) return daemon;
  const status = onDemand ? EXIT_ALREADY_RUNNING : undefined;
  throw new Failure('exists', `a daemon already runs at ${socket}`, 'use it, or end it with `muxd stop`', status);
}

/**
 * Whoever ran this process in the foreground, such as systemd, still takes it for the daemon after an upgrade. So it
 * passes a stop signal on, and exits when its successor does.
 */
async function representSuccessor(relay: ExitStatusRelay, signalled: Promise<unknown>): Promise<void> {
  void signalled.then(() => relay.stopSuccessor());
  const end = await relay.successorEnded();
  if (end === 'died') throw new Failure('no_daemon', 'the upgraded daemon has died', 'see `muxd log`');
}

/** `onDemand`: a client started it, and it exits with its last session. */
export async function runDaemon(socket: string, { onDemand }: { onDemand: boolean }): Promise<void> {
  const log = fileLog(logFile(socket));
  const handoverFd = process.env[HANDOVER_VARIABLE];
  delete process.env[HANDOVER_VARIABLE];
  const daemon = await (handoverFd
    ? Daemon.takeOver(new Predecessor(Number(handoverFd)), log)
    : startFresh(socket, log, onDemand));

  // From here on a fault is logged, and the daemon goes on: exiting would take every shell with it.
  process.removeAllListeners('uncaughtException');
  process.on('uncaughtException', (error) => log.fault('the daemon', error));
  process.on('SIGHUP', () => log.note('ignored a hang-up'));
  process.stderr.on('error', () => {});
  const signalled = new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
  void signalled.then(() => daemon.stopAfterUpgrade());
  log.note(`muxd ${VERSION} runs at ${socket}`);

  const [relay] = (await once(daemon.events, 'done')) as [ExitStatusRelay?];
  if (!relay) return;
  if (!handoverFd && !onDemand) await representSuccessor(relay, signalled);
  else await Promise.race([relay.finished(), signalled]);
}
