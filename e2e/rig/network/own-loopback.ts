// A host whose sessions have a loopback of their own, so that one port number can be in use on both sides.
import { once } from 'node:events';
import { need } from '../need';
import type { World } from '../world';
import { Host } from './host';

/** It is a network namespace inside a user namespace, which needs no root. Reach it with `--transport ssh`. */
export async function hostWithOwnLoopback(world: World): Promise<Host> {
  const script = `${need('ip', 'iproute2')} link set lo up && echo ready && exec cat`;
  const unshare = [need('unshare', 'util-linux'), '--map-current-user', '--keep-caps', '--net'];
  const holder = world.start([...unshare, 'sh', '-c', script]);
  const [said] = await Promise.race([once(holder.stdout, 'data'), once(holder.stderr, 'data')]);
  if (String(said) !== 'ready\n') {
    const switches = 'kernel.unprivileged_userns_clone=1 or kernel.apparmor_restrict_unprivileged_userns=0';
    throw new Error(`this test needs user namespaces (${String(said).trim()}); allow them, as with sysctl ${switches}`);
  }
  const enter = `${need('nsenter', 'util-linux')} --target ${holder.pid} --user --preserve-credentials --net`;
  return Host.start(world, { preamble: `[ -n "$ENTERED" ] || ENTERED=1 exec ${enter} /bin/sh "$0"` });
}
