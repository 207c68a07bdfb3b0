// Which session a keystroke opens.
import { lastWordOf } from '../../../../protocol/names';
import type { Entry } from '../entries';
import { isBlocked, workspaceToShow } from './sections';

/** The session whose attention is oldest, or else the next one that is still blocked. It is never the open one. */
export function longestWaiting(entries: Entry[]): Entry | undefined {
  const at = entries.findIndex(({ current }) => current);
  const others = [...entries.slice(at + 1), ...entries.slice(0, Math.max(at, 0))];
  const since = ({ session }: Entry) => session.attention?.since ?? 0;
  const [oldest] = others.filter(({ session }) => session.attention).sort((a, b) => since(a) - since(b));
  return oldest ?? others.find(isBlocked);
}

/** The session that the filter names, as opposed to one that only contains its text. Running sessions come first. */
export function namedBy(filter: string, entries: Entry[]): Entry | undefined {
  const wanted = filter.normalize('NFC').toLowerCase();
  const tests = [
    ({ session }: Entry) => session.name === filter,
    ({ host, session: { name } }: Entry) =>
      [name, `${host.label}#${name}`].some((each) => each.toLowerCase() === wanted),
    ({ session }: Entry) => lastWordOf(session.name).toLowerCase() === wanted,
    ({ session }: Entry) => session.name.toLowerCase().startsWith(wanted),
  ];
  const runningFirst = entries.toSorted((a, b) => Number(!b.session.ended) - Number(!a.session.ended));
  return wanted ? tests.flatMap((test) => runningFirst.find(test) ?? [])[0] : undefined;
}

/** The running sessions for `n`, `p` and the digits: as listed, except that one which is blocked keeps its place. */
export function inTurn(entries: Entry[]): Entry[] {
  const running = entries.filter(({ session }) => !session.ended);
  const isAlone = (entry: Entry) => Number(workspaceToShow(entry) === undefined);
  return running.sort((a, b) => a.ref.host - b.ref.host || isAlone(a) - isAlone(b));
}
