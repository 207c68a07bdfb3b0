// Where this client runs, so that the daemon can refuse to show a session inside itself.
import { readlinkSync } from 'node:fs';
import { processFacts, ptySet } from '../../machine/processes';
import { NESTING_MAX } from '../../protocol/limits';
import type { Place } from '../../protocol/messages';
import { ENCLOSING } from '../../protocol/requests';
import { LOCAL } from '../../protocol/target';
import { withClient } from './connect';
import { within } from './within';

/** The enclosing daemon is on this machine. If it takes longer it is stopped, and shows nothing anywhere. */
const ASK_MS = 1000;

const PTS_MAJOR = 136;

function terminalDevice(): string | undefined {
  try {
    const path = readlinkSync('/proc/self/fd/1');
    if (path !== '/dev/tty') return path;
    const device = processFacts(process.pid)?.terminal ?? 0;
    const minor = (device & 0xff) | ((device >> 12) & 0xfff00);
    return ((device >> 8) & 0xfff) === PTS_MAJOR ? `/dev/pts/${minor}` : undefined;
  } catch {
    return undefined;
  }
}

async function enclosing(session: string): Promise<string[]> {
  const ask = withClient({ target: LOCAL }, (client) => client.call(ENCLOSING, { session }));
  return (await within(ASK_MS, ask).catch(() => undefined))?.sessions ?? [];
}

/** The session that this process runs in, and those inside which that one is shown. Never rejects. */
export async function whereAmI(): Promise<Place> {
  const session = process.env.MUX_SESSION?.slice(0, 64);
  const inside = session ? [session, ...(await enclosing(session))].slice(0, NESTING_MAX) : [];
  return { inside, tty: terminalDevice(), ptys: ptySet() };
}
