// Runs this process as the daemon: a new one, the successor in an upgrade, or the one that follows a crash.
import { once } from 'node:events';
import { VERSION } from '../machine/installation';
import { Failure, messageOf } from '../protocol/failure';
import { EXIT_ALREADY_RUNNING, findDaemon } from '../transport/find-daemon';
import { Daemon } from './daemon';
import type { ExitStatusRelay } from './handover/exit-relay';
import { Predecessor } from './handover/predecessor';
import { HANDOVER_VARIABLE } from './handover/successor';
import { fileLog, type Log, logFile } from './log';
import { StartingKeeper } from './recovery/keeper';
import { SUPERVISED_VARIABLE, supervise } from './supervisor';

async function startFresh(socket: string, log: Log, onDemand: boolean): Promise<Daemon> {
  const daemon = new Daemon({ socket, foreground: !onDemand }, log);
  // A client has looked for a daemon already, before it started this process.
  const running = onDemand ? undefined : (await findDaemon(socket))?.destroy();
  if (!running && (await daemon.start())) return daemon;
  const status = onDemand ? EXIT_ALREADY_RUNNING : undefined;
  throw new Failure('exists', `a daemon already runs at ${socket}`, 'use it, or end it with `muxd stop`', status);
}

/** Logs any failure, since a daemon that the keeper has started has no terminal to report to. */
function recover(keeper: StartingKeeper, log: Log): Promise<Daemon> {
  return Daemon.recover(keeper, log).catch((error) => {
    log.note(messageOf(error));
    throw error;
  });
}

/** Reads a variable and removes it from the environment, so that no shell or later daemon inherits it. */
function takeVariable(name: string): string | undefined {
  const value = process.env[name];
  delete process.env[name];
  return value;
}

/** Resolves with the exit status. `onDemand`: a client started this daemon, which then exits with its last session. */
export async function runDaemon(socket: string, { onDemand }: { onDemand: boolean }): Promise<number> {
  const [handoverFd, supervised] = [HANDOVER_VARIABLE, SUPERVISED_VARIABLE].map(takeVariable);
  const keeper = StartingKeeper.take();
  if (!onDemand && !handoverFd && !supervised && !keeper) return supervise(socket);

  const log = fileLog(logFile(socket));
  const signalled = new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
  let daemon: Daemon;
  if (keeper) daemon = await recover(keeper, log);
  else if (handoverFd) daemon = await Daemon.takeOver(new Predecessor(Number(handoverFd)), log);
  else daemon = await startFresh(socket, log, onDemand);

  // From here on a fault is logged, and the daemon goes on, which costs less than a crash.
  process.removeAllListeners('uncaughtException');
  process.on('uncaughtException', (error) => log.fault('the daemon', error));
  process.on('SIGHUP', () => log.note('ignored a hang-up'));
  process.stderr.on('error', () => {});
  void signalled.then(() => daemon.stopAfterUpgrade());
  log.note(`muxd ${VERSION} runs at ${socket}`);
  if (supervised) process.stdout.on('error', () => {}).write('\n');

  const [relay] = (await once(daemon.events, 'done')) as [ExitStatusRelay?];
  if (relay) await Promise.race([relay.finished(), signalled]);
  return 0;
}
