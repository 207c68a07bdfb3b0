// Asks this machine's daemon which sessions show the one that this process runs in.
import { isShownIn } from '../../machine/processes/shown-in';
import { ignoringErrors } from '../../protocol/failure';
import { ENCLOSING } from '../../protocol/requests';
import { LOCAL } from '../../protocol/target';
import { within } from '../../protocol/wait';
import { withClient } from './connect';

/** The enclosing daemon is on this machine. If it takes longer it is stopped, and shows nothing anywhere. */
const ASK_MS = 1000;

/** The session and those around it, or none if the process has only inherited that session's variable. */
export async function enclosing(session: string): Promise<string[]> {
  const ask = withClient({ target: LOCAL, acceptsOlder: true }, (client) => client.call(ENCLOSING, { session }));
  const { sessions = [], pid } = (await within(ASK_MS, ask).catch(() => undefined)) ?? {};
  return pid && ignoringErrors(() => isShownIn(pid)) === false ? [] : [session, ...sessions];
}
