// Starts a new login shell in place of an ended session: with its name, tags and folder, and under its old output.
import { DEFLATE } from '../../machine/packer';
import type { EndedRecord } from '../../machine/session-records';
import { toBytes } from '../../protocol/bytes';
import { ROSTER_FILE_TAG } from '../../protocol/session';
import { stripControls } from '../../protocol/text';
import { privateMode } from '../../terminal/codes';
import { TerminalModel } from '../../terminal/model';
import type { SavedModel } from '../../terminal/saved';
import { canEnter } from '../session/program';
import type { Session } from '../session/session';
import type { CreateRequest, Sessions } from '../session/sessions';
import { runSteps } from '../time-slicer';
import { SHUTDOWN_MS } from './ended';
import type { SavedOutput } from './output-file';

const FULL_RESET = '\x1bc';

/** Enough to recognise a command by, on two rows. */
const COMMAND_MAX = 120;

const ignore = () => {};

/** A model that has caught up with what was saved. It is blank where nothing was. */
export async function openModel(
  { size, history }: Pick<EndedRecord, 'size' | 'history'>,
  saved?: SavedOutput,
): Promise<TerminalModel> {
  const { checkpoint, output } = saved ?? {};
  const model = new TerminalModel(
    { size: checkpoint?.size ?? size, history, packer: DEFLATE, saved: checkpoint },
    { answer: ignore, clipboard: ignore, bell: ignore, notification: ignore, mark: ignore, fault: ignore },
  );
  if (output) model.write(output);
  await runSteps({ next: () => ({ done: !model.work(), value: undefined }) });
  return model;
}

/** The text that draws the active screen again, down to its last row that is not blank. */
function screenText(model: TerminalModel): string {
  const { lines = [], wrapped = [] } = model.readLines({ ansi: true }).next().value ?? {};
  const rows = lines.slice(0, lines.findLastIndex(Boolean) + 1);
  return rows.map((row, y) => (wrapped.includes(y + 1) && y + 1 < rows.length ? row : `${row}\x1b[m\r\n`)).join('');
}

function whatHappened({ name, command, login, running, end }: EndedRecord): string {
  const when = new Date(end.at).toString().slice(0, 'Sat Jan 01 2000 00:00'.length);
  const how =
    end.reason === 'lost'
      ? 'was lost in a reboot or a stop of the daemon'
      : `ended with ${end.exitCode === null ? 'an unknown status' : `status ${end.exitCode}`} on ${when}`;
  const job = login ? end.reason === 'lost' && running : command.join(' ');
  const shown = job && (job.length > COMMAND_MAX ? `${job.slice(0, COMMAND_MAX)}…` : job);
  return `session ${name} ${how}${shown ? `, while it ran \`${shown}\`` : ''}`;
}

/** The old program's modes are gone with it. What it had on both screens stays, as ordinary rows. */
function withNotice(model: TerminalModel, sentences: string[]): Promise<SavedModel> {
  const { alternate } = model.state;
  const onAlternate = alternate ? screenText(model) : '';
  if (alternate) model.write(toBytes(privateMode(alternate, false)));
  const notice = `\x1b[7m[mux: ${stripControls(sentences.join('; '))}]\x1b[m\r\n`;
  model.write(toBytes(FULL_RESET + screenText(model) + onAlternate + notice));
  // A full reset keeps these.
  Object.assign(model.state, { labels: new Map(), pushedTitles: [], colours: new Map() });
  return runSteps(model.saveSteps());
}

/** Call it through `sessions.serially`. The old command is never run. */
export async function restore(
  sessions: Sessions,
  record: EndedRecord,
  request: Omit<CreateRequest, 'name'>,
): Promise<Session> {
  const { ended } = sessions.saves;
  const { id, name, cwd, login } = record;
  // A roster must not take a shell for the command that it started.
  const { [ROSTER_FILE_TAG]: _, ...unowned } = record.tags;
  const tags = login ? record.tags : unowned;
  const saved = await ended.output(record);
  const damaged = !saved && ended.outputPath(record);
  const gone = !canEnter(cwd);
  const sentences = [
    whatHappened(record),
    ...(damaged ? [`its output in ${damaged} is damaged, and was skipped`] : []),
    ...(gone ? [`its folder ${cwd} cannot be entered any more`] : []),
    'this is a new shell',
  ];
  const model = await withNotice(await openModel(record, saved), sentences);
  const launch = {
    ...request.launch,
    command: undefined,
    cwdOf: undefined,
    lostCwd: undefined,
    tags,
    cwd: gone ? undefined : cwd,
  };
  return sessions.create({ ...request, name, launch, earlier: { id, model } });
}

/**
 * Restores the other sessions of this one's split that were lost. A shutdown may have ended them as it ended this one,
 * at `endedAt`, without the daemon ever learning of it. One that cannot be restored stays listed.
 */
export async function restoreRestOfSplit(
  sessions: Sessions,
  { id }: Session,
  request: Omit<CreateRequest, 'name' | 'size'>,
  endedAt = -Infinity,
): Promise<void> {
  const members = sessions.splits.membersWith(id).filter((member) => !sessions.lookUp(member));
  for (const member of members) {
    const record = sessions.saves.ended.lookUp(member);
    const lost = record && (record.end.reason === 'lost' || Math.abs(record.end.at - endedAt) < SHUTDOWN_MS);
    if (lost) await restore(sessions, record, { ...request, size: record.size }).catch(() => {});
  }
}

/** What plain `mux` restores: the last used of those that were lost, or were login shells. A job that exited is not. */
export function latestToRestore(records: EndedRecord[]): EndedRecord | undefined {
  return records.filter(({ login, end }) => login || end.reason === 'lost').sort((a, b) => b.usedAt - a.usedAt)[0];
}
