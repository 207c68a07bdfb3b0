// Runs this process as the daemon: a new one, or the successor in an upgrade.
import { VERSION } from '../machine/installation';
import { Failure } from '../protocol/failure';
import { EXIT_ALREADY_RUNNING, findDaemon, REBIND_SIGNAL } from '../transport/local';
import { AgentFolder, newAgentFolderPath } from './agent/folder';
import { Daemon } from './daemon';
import type { ExitStatusRelay } from './handover/exit-relay';
import { HANDOVER_VARIABLE } from './handover/successor';
import { takeOver } from './handover/take';
import { fileLog, type Log, logFile } from './log';

/** Clients may send this signal as soon as there is a record, and by default it kills. */
function answerRebindSignal(daemon: Daemon): void {
  process.on(REBIND_SIGNAL, () => void daemon.files.repair());
}

function stopSignal(): Promise<unknown> {
  return new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
}

async function start(socket: string, log: Log, onDemand: boolean): Promise<Daemon> {
  const daemon = new Daemon({ socket, foreground: !onDemand, agents: new AgentFolder(newAgentFolderPath(), log), log });
  answerRebindSignal(daemon);
  // A client has looked already, before it started this process.
  const rival = onDemand ? undefined : (await findDaemon(socket))?.destroy();
  if (!rival && (await daemon.files.claim())) return daemon;
  throw new Failure(
    'exists',
    `a daemon already runs at ${socket}`,
    'use it, or end it with `muxd stop`',
    onDemand ? EXIT_ALREADY_RUNNING : undefined,
  );
}

/** An upgrade that is under way has its turn first. If it succeeds, the signal is for the retirement. */
async function stopInTurn(daemon: Daemon): Promise<void> {
  await daemon.sessions.serially(async () => {});
  if (daemon.serving) await daemon.stop();
}

/** Whoever ran this process in the foreground, such as systemd, still takes it for the daemon. So it acts the part. */
async function standIn(retirement: ExitStatusRelay, told: Promise<unknown>): Promise<void> {
  void told.then(() => retirement.stopSuccessor());
  const end = await retirement.outlast();
  if (end === 'died') throw new Failure('no_daemon', 'the upgraded daemon has died', 'see `muxd log`');
}

/** `onDemand`: a client started it, and it exits with its last session. */
export async function runDaemon(socket: string, { onDemand }: { onDemand: boolean }): Promise<void> {
  const log = fileLog(logFile(socket));
  const line = process.env[HANDOVER_VARIABLE];
  delete process.env[HANDOVER_VARIABLE];
  const daemon = line ? await takeOver(Number(line), log, answerRebindSignal) : await start(socket, log, onDemand);

  // From here on a fault is logged, and the daemon goes on: exiting would take every shell with it.
  process.removeAllListeners('uncaughtException');
  process.on('uncaughtException', (error) => log.fault('the daemon', error));
  process.on('SIGHUP', () => log.note('ignored a hang-up'));
  process.stderr.on('error', () => {});
  const told = stopSignal();
  void told.then(() => stopInTurn(daemon));
  log.note(`muxd ${VERSION} runs at ${socket}`);
  daemon.tenure.review();
  daemon.files.sweep().catch((error) => log.fault('the sweep', error));

  const retirement = await daemon.done;
  if (!retirement) return;
  if (!line && !onDemand) await standIn(retirement, told);
  else await Promise.race([retirement.finished(), told]);
}
