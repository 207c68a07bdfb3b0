// For tests of workspaces.
import { muxa } from '../muxa/muxa';
import { type Machine, until } from '../rig';

export async function start(machine: Machine, ...names: string[]): Promise<void> {
  for (const name of names) await muxa(machine, 'new', '-s', name);
}

/** Waits until the sessions have these places, written as `api api:1, api/tests api:2`. */
export async function placed(machine: Machine, wanted: string): Promise<void> {
  let found: string[] = [];
  const look = async () => {
    found = (await machine.status()).sessions.map(({ name, workspace, window }) => `${name} ${workspace}:${window}`);
    return found.sort().join() === wanted.split(', ').sort().join();
  };
  await until(look, () => `the places ${wanted}, and not ${found.join(', ')}`);
}
