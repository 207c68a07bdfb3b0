// Turns a daemon's description of a session into the row that scripts get.
import { type EndedSession, ROSTER_FILE_TAG, type SessionInfo } from '../../protocol/session';
import type { EndedRow, Row } from './api';

export type DaemonPlace = Pick<Row, 'socket' | 'host'>;

function withPlace<Info extends Pick<SessionInfo, 'id' | 'name' | 'tags' | 'status'>>(
  info: Info,
  { socket, host }: DaemonPlace,
) {
  const { id, name, tags: all, status = null, ...facts } = info;
  const { [ROSTER_FILE_TAG]: roster = null, ...tags } = all;
  return { id, name, socket, host, ...facts, status, tags, roster };
}

export function rowOf({ attached: _, signer: __, shownStatus: ___, ...info }: SessionInfo, place: DaemonPlace): Row {
  return withPlace(info, place);
}

export function endedRowOf(session: EndedSession, place: DaemonPlace): EndedRow {
  const over = {
    pid: 0,
    clients: 0,
    agentSocket: '',
    foreground: '',
    state: 'unknown',
    lastExitCode: null,
    window: 0,
    split: null,
  } as const;
  return withPlace({ ...session, ...over, ports: [] as number[] }, place);
}
