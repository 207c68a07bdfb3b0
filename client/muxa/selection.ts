// Which sessions a script means: one, several, or those with some tags.
import { Failure, usageFailure } from '../../protocol/failure';
import { hasTags } from '../../protocol/session';
import type { Row, Selection, Tags } from './api';

export function handle(session: string): string {
  if (typeof session !== 'string' || !session || session.length > 256) {
    throw usageFailure('no session was named', 'give its name or its id');
  }
  return session.normalize('NFC');
}

/** `tags` is undefined where there are none, since no tags at all would select every session. */
export function checkSelection(selection: Selection): { sessions: string[]; tags: Tags | undefined } {
  if (typeof selection !== 'object' || selection === null) return { sessions: [handle(selection)], tags: undefined };
  const { sessions = [], tags = {} } = selection;
  const tagged = Object.keys(tags).length > 0;
  if (!Array.isArray(sessions) || (sessions.length === 0 && !tagged)) {
    throw usageFailure('no session was named', 'give its name or id with -s, or a tag with --tag');
  }
  return { sessions: [...new Set(sessions.map(handle))], tags: tagged ? tags : undefined };
}

function describeTags(tags: Tags): string {
  return Object.entries(tags)
    .map((pair) => pair.join('='))
    .join(' and ');
}

export function withTags(rows: Row[], tags: Tags): Row[] {
  const found = rows.filter((row) => hasTags(row, tags));
  if (found.length > 0) return found;
  throw new Failure('no_such_session', `no session has the tag ${describeTags(tags)}`, 'see `muxa ls`');
}

/**
 * For a command that changes sessions. If names are given too, tags are a condition that each named session must meet.
 * It throws unless the whole selection is valid, so that the command does all or nothing.
 */
export async function idsToChange(
  selection: Selection,
  source: { rows(): Promise<Row[]>; find(session: string): Promise<Row> },
): Promise<string[]> {
  const { sessions, tags = {} } = checkSelection(selection);
  const rows =
    sessions.length > 0
      ? await Promise.all(sessions.map((each) => source.find(each)))
      : withTags(await source.rows(), tags);
  const misfit = rows.find((row) => !hasTags(row, tags));
  if (!misfit) return [...new Set(rows.map(({ id }) => id))];
  const summary = `session ${misfit.name} does not have the tag ${describeTags(tags)}, so all were left as they are`;
  throw new Failure('tag_mismatch', summary, 'see `muxa ls`');
}
