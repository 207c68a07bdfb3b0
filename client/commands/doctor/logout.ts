// The check that says whether the daemon would outlive a logout.

import { Failure } from '../../../protocol/failure';
import type { Caller } from '../../../protocol/link/caller';
import { LOGOUT } from '../../../protocol/requests';

export async function checkLogout(daemon: Pick<Caller, 'call'>): Promise<string> {
  const { problem } = await daemon.call(LOGOUT, {});
  if (problem) throw new Failure('failed', problem.summary, problem.advice);
  return 'nothing is set to end the daemon when you log out';
}
