// The step that says whether the daemon would outlive a logout.
import type { Caller } from '../../../protocol/caller';
import { Failure } from '../../../protocol/failure';
import { LOGOUT } from '../../../protocol/requests';
import type { Step } from './steps';

export function logoutStep(daemon: () => Pick<Caller, 'call'>): Step {
  const check = async () => {
    const { problem } = await daemon().call(LOGOUT, {});
    if (problem) throw new Failure('failed', problem.summary, problem.advice);
    return 'nothing is set to end the daemon when you log out';
  };
  return { name: 'logout', check, optional: true };
}
