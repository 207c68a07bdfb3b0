// The state that one daemon hands to the next. A later version must read it, so fields are only ever added.
import * as v from 'valibot';
import { concat, slices } from '../../protocol/bytes';
import { bytes, count, dictionary, flag, Size } from '../../protocol/fields';
import { SCHEMES } from '../../protocol/target';
import { SavedModel } from '../../terminal/model';
import { DirectKey } from '../access/direct';
import type { Daemon } from '../daemon';
import { SavedRun } from '../script/run';
import { OutputLog } from '../session/output-log';
import { ResumeState, ResumeStates } from '../session/resume';
import type { Session } from '../session/session';
import { SavedShell, Shell } from '../shell/shell';

export const HANDOVER_FORMAT = 1;

/** The log is cut into pieces of this size again, so that it can be let go piece by piece. */
const LOG_PIECE = 64 * 1024;

const Identity = v.object({ pid: count, start: v.string() });

export const DaemonState = v.object({
  format: v.literal(HANDOVER_FORMAT),
  pid: count,
  socket: v.string(),
  foreground: v.boolean(),
  startedAt: count,
  absentSince: v.optional(count),
  scriptsDue: flag,
  agentFolder: v.string(),
  refusals: v.object({ noOfferer: count, tableFull: count, silent: count }),
  nextNumber: count,
  statuses: v.array(v.object({ id: v.string(), name: v.string(), status: v.nullable(count) })),
  listeners: v.array(v.object({ scheme: v.picklist(SCHEMES), host: v.string(), port: count })),
  directKeys: v.array(DirectKey),
  /** How many session states follow. */
  sessions: count,
});
export type DaemonState = v.InferOutput<typeof DaemonState>;

export const SessionState = v.object({
  facts: v.object({
    id: v.string(),
    name: v.string(),
    command: v.array(v.string()),
    tags: dictionary,
    createdAt: count,
    history: count,
    leader: Identity,
    parent: Identity,
  }),
  /** The new daemon inherits the master at the same number. */
  handle: v.object({ fd: count, pid: count, tty: v.string() }),
  size: Size,
  shell: SavedShell,
  hasAgent: v.boolean(),
  warning: v.optional(v.string()),
  model: SavedModel,
  log: v.object({ start: count, bytes }),
  seats: v.array(ResumeState),
  usedAt: count,
  resizedAt: count,
  /** Input that the program has yet to take. */
  input: bytes,
  run: v.optional(SavedRun),
});
export type SessionState = v.InferOutput<typeof SessionState>;

export function saveDaemon(daemon: Daemon): DaemonState {
  const { options, sessions, tenure } = daemon;
  return {
    format: HANDOVER_FORMAT,
    pid: process.pid,
    socket: options.socket,
    foreground: options.foreground,
    startedAt: tenure.startedAt,
    absentSince: tenure.absentSince,
    scriptsDue: tenure.scriptsDue,
    agentFolder: options.agents.path,
    refusals: options.agents.refusals,
    nextNumber: sessions.nextNumber,
    statuses: sessions.statuses,
    listeners: [...daemon.listeners.listeners].map(({ address }) => address),
    directKeys: daemon.direct.save(),
    sessions: sessions.all().length,
  };
}

/** The session must be frozen. */
export function saveSession(daemon: Daemon, session: Session): SessionState {
  const { facts, warning, usedAt, resizedAt, log, pty, agent } = session;
  // Saving the model may answer a last query, so the input is read after it.
  const model = session.model.save();
  return {
    ...{ facts, warning, usedAt, resizedAt, model },
    handle: pty.handle,
    size: session.model.size,
    shell: session.shell.save(),
    hasAgent: agent !== undefined,
    log: { start: log.start, bytes: log.read(log.start, log.end - log.start) },
    seats: session.seats.all(),
    input: concat(pty.unwritten),
    run: daemon.runs.save(session),
  };
}

/** Everything comes back frozen and unbound. */
export function restoreDaemon(daemon: Daemon, state: DaemonState): void {
  daemon.tenure.startedAt = state.startedAt;
  daemon.tenure.inheritedAbsence = state.absentSince;
  daemon.tenure.scriptsDue = state.scriptsDue;
  daemon.sessions.nextNumber = state.nextNumber;
  daemon.sessions.statuses = state.statuses;
  for (const address of state.listeners) daemon.listeners.add(address);
  daemon.direct.restore(state.directKeys);
}

export function restoreSession(daemon: Daemon, state: SessionState): Session {
  const { facts, handle, size, warning, model, usedAt, resizedAt } = state;
  const log = new OutputLog(state.log.start);
  for (const piece of slices(state.log.bytes, LOG_PIECE)) log.append(new Uint8Array(piece));
  const agent = state.hasAgent ? daemon.options.agents.socketFor(facts.id) : undefined;
  const saved = { model, log, seats: new ResumeStates(state.seats), usedAt, resizedAt };
  const session = daemon.sessions.add({ facts, handle, size, shell: new Shell(state.shell), agent, warning, saved });
  session.pty.write(state.input);
  if (state.run) daemon.runs.restore(session, state.run);
  agent?.hold();
  return session;
}
