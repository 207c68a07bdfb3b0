// Identifies the caller's session. MUX_SESSION is only a claim, which is checked with a daemon and the process tree.
import { hostname } from 'node:os';
import { listProcesses } from '../../machine/processes/processes';
import { Failure, usageFailure } from '../../protocol/failure';
import { fitsResume, NOTIFY, RESUME_COMMAND_MAX, RESUME_WITH, TELL } from '../../protocol/script';
import { LOCAL } from '../../protocol/target';
import { stripControls } from '../../protocol/text';
import type { Row, Told } from './api';
import { type DaemonClient, withDaemon } from './daemon';
import { scanHere } from './scan';

/** Whether this process descends from `leader`, or from a process on its terminal whose parent has since gone. */
async function runsUnder(leader: number): Promise<boolean> {
  const byPid = new Map((await listProcesses()).map((facts) => [facts.pid, facts]));
  for (let facts = byPid.get(process.pid); facts?.pid; facts = byPid.get(facts.parent)) {
    if (facts.session === leader) return true;
  }
  return false;
}

/** MUX_SOCK may since have been pointed at another daemon. Ids are unique, so it is safe to search the others. */
async function rowOf(id: string): Promise<Row | undefined> {
  const row = await withDaemon({ target: LOCAL }, (daemon) => daemon.find(id)).catch(() => undefined);
  if (row?.id === id) return row;
  return (await scanHere().catch(() => undefined))?.sessions.find((each) => each.id === id);
}

const RUN_INSIDE = 'run this inside a session';

/** The session that MUX_SESSION names. That is enough for a request that the user has to accept anyway. */
export async function claimedSession(advice = RUN_INSIDE): Promise<Row> {
  const unknown = (why: string) => new Failure('unknown_sender', why, advice);
  const id = process.env.MUX_SESSION;
  if (!id) throw unknown('MUX_SESSION is not set');
  const row = await rowOf(id);
  if (!row) throw unknown('no daemon that answers has the session that MUX_SESSION names');
  return row;
}

/** `advice` goes into the error for a caller that is not in a session. */
export async function whoami(advice = RUN_INSIDE): Promise<Row> {
  const row = await claimedSession(advice);
  if (await runsUnder(row.pid)) return row;
  throw new Failure(
    'unknown_sender',
    `MUX_SESSION names session ${row.name}, but this process does not run in it`,
    advice,
  );
}

async function senderOf(from: string | undefined): Promise<Pick<Told, 'from' | 'mechanism'>> {
  if (from === undefined) {
    const { host, name } = await whoami('run this inside a session, or name the sender with --from');
    return { from: `${host}:${name}`, mechanism: 'session' };
  }
  const label = stripControls(from).trim();
  if (!label || /[[\]]|->/.test(label)) throw usageFailure('that is not a label', 'write one without brackets or "->"');
  return { from: `${hostname()}:${label}`, mechanism: 'label' };
}

export async function tell(daemon: DaemonClient, session: string, text: string, label?: string): Promise<Told> {
  const { from, mechanism } = await senderOf(label);
  const { id, host, name } = await daemon.find(session);
  const to = `${host}:${name}`;
  const line = { session: id, text: stripControls(`[${from} -> ${to}] ${text}`) };
  const { delivery } = await daemon.call(TELL, line);
  return { from, to, mechanism, delivery };
}

export async function notify(text: string): Promise<void> {
  if (!stripControls(text).trim()) throw usageFailure('the text is empty', 'say what the session wants');
  const { id: session, socket: sock } = await whoami();
  await withDaemon({ target: LOCAL, sock }, (daemon) => daemon.call(NOTIFY, { session, text }));
}

export async function resumeWith(command: string[]): Promise<void> {
  if (!Array.isArray(command) || !command[0] || command.some((word) => typeof word !== 'string' || word.includes('\0')))
    throw usageFailure('that is not a command', 'give its words after --');
  if (!fitsResume(command))
    throw usageFailure(`the command is longer than ${RESUME_COMMAND_MAX} characters`, 'put it in a script');
  const { id: session, socket: sock } = await whoami();
  const params = { session, command, caller: process.pid };
  await withDaemon({ target: LOCAL, sock }, (daemon) => daemon.ask(RESUME_WITH, params));
}
