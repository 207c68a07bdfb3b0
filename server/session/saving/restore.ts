// Prepares a new login shell in place of an ended session: with its name, tags and folder, and under its old output.

import type { EndedRecord, PrivateFacts } from '../../../machine/saved/records';
import { toBytes } from '../../../protocol/bytes';
import { fitsResume } from '../../../protocol/script';
import { type Launch, ROSTER_FILE_TAG } from '../../../protocol/session';
import { stripControls } from '../../../protocol/text';
import { privateMode } from '../../../terminal/codes';
import type { TerminalModel } from '../../../terminal/model';
import type { SavedModel } from '../../../terminal/saved';
import type { Pipeline } from '../../foreground/command';
import { isInteractiveShell } from '../../foreground/snapshot';
import { runSteps } from '../../time-slicer';
import { canEnter } from '../launch/program';
import type { EndedSessions } from './ended';
import type { FoundOutput } from './output-file';
import { openModel } from './replay';

const FULL_RESET = '\x1bc';

/** Enough to recognise a command by, on two rows. */
const COMMAND_MAX = 120;

/** The text that draws the active screen again, down to its last row that is not blank. */
function screenText(model: TerminalModel): string {
  const { lines = [], wrapped = [] } = model.readLines({ ansi: true, verbatim: true }).next().value ?? {};
  const rows = lines.slice(0, lines.findLastIndex(Boolean) + 1);
  return rows.map((row, y) => (wrapped.includes(y + 1) && y + 1 < rows.length ? row : `${row}\x1b[m\r\n`)).join('');
}

function whatHappened({ name, command, login, end }: EndedRecord, running: string | undefined): string {
  const when = new Date(end.at).toString().slice(0, 'Sat Jan 01 2000 00:00'.length);
  const how =
    end.reason === 'lost'
      ? 'was lost in a reboot or a stop of the daemon'
      : `ended with ${end.exitCode === null ? 'an unknown status' : `status ${end.exitCode}`} on ${when}`;
  const job = login ? end.reason === 'lost' && running : command.join(' ');
  const shown = job && (job.length > COMMAND_MAX ? `${job.slice(0, COMMAND_MAX)}…` : job);
  return `session ${name} ${how}${shown ? `, while it ran \`${shown}\`` : ''}`;
}

/** What to leave typed at the new shell's prompt. Nothing where the job's words went with the key that encrypted them. */
function lostCommand(
  { command, login, end, format, resumeWith }: EndedRecord,
  { resume, running }: PrivateFacts,
): Pipeline | undefined {
  if (end.reason !== 'lost') return undefined;
  if (resumeWith) return [resumeWith];
  if (resume) return resume;
  if (!login && !isInteractiveShell(command)) return fitsResume(command) ? [command] : undefined;
  // Format 1 has only the job's words with spaces between them.
  return format === 1 && running ? [running.split(' ')] : undefined;
}

/** Resets the old program's modes, keeps the text of both screens as ordinary rows, and prints the notice. */
function withNotice(model: TerminalModel, sentences: string[]): Promise<SavedModel> {
  const { alternate } = model.state;
  const onAlternate = alternate ? screenText(model) : '';
  if (alternate) model.write(toBytes(privateMode(alternate, false)));
  const notice = `\x1b[7m[mux: ${stripControls(sentences.join('; '))}]\x1b[m\r\n`;
  model.write(toBytes(FULL_RESET + screenText(model) + onAlternate + notice));
  // A full reset does not clear these, so clear them here.
  Object.assign(model.state, { labels: new Map(), pushedTitles: [], colours: new Map() });
  return runSteps(model.saveSteps());
}

/** Why a session's output cannot be shown, and what would help. */
export function describeProblem(problem: FoundOutput['problem'], ended: EndedSessions, record: EndedRecord): string[] {
  if (problem === 'damaged') return [`its output in ${ended.outputPath(record)} is damaged`];
  if (problem !== 'locked') return [];
  const advice = ended.isKeyShared(record)
    ? 'it stays on disk until a client that was attached then brings the key back'
    : '`save: history` in the settings would keep it';
  return ['its output is encrypted, and the key went with a reboot', advice];
}

/** What to create in place of an ended session. The old command is never run. Rejects where its output cannot be read. */
export async function planRestore(ended: EndedSessions, record: EndedRecord, wanted: Launch) {
  const { id, name, cwd, login } = record;
  // A roster must not take a shell for the command that it started.
  const { [ROSTER_FILE_TAG]: _, ...unowned } = record.tags;
  const tags = login ? record.tags : unowned;
  const { saved, problem } = await ended.output(record);
  const gone = !canEnter(cwd);
  const facts = ended.privateFacts(record);
  const sentences = [
    whatHappened(record, facts.running),
    ...describeProblem(problem, ended, record),
    ...(gone ? [`its folder ${cwd} cannot be entered any more`] : []),
    'this is a new shell',
  ];
  const model = await withNotice(await openModel(record, saved), sentences);
  const launch = {
    ...wanted,
    command: undefined,
    cwdOf: undefined,
    lostCwd: undefined,
    tags,
    cwd: gone ? undefined : cwd,
  };
  return { name, launch, earlier: { id, model, locked: problem === 'locked', command: lostCommand(record, facts) } };
}

/** Whether `muxa restore` without `-s` restores this session. */
export function isLost({ end, superseded }: EndedRecord): boolean {
  return end.reason === 'lost' && !superseded;
}

/** What plain `mux` restores: the last used session that was lost or was a login shell. Never a job that exited. */
export function latestToRestore(records: EndedRecord[]): EndedRecord | undefined {
  return records
    .filter((record) => isLost(record) || (record.login && !record.superseded))
    .sort((a, b) => b.usedAt - a.usedAt)[0];
}
