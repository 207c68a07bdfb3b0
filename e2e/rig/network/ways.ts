// Every way from a client to a daemon, behind one interface, so that a test can run over all of them.

import type { Env, Machine, StartOptions } from '../machine';
import type { Term, TermOptions } from '../terminal/term';
import { until } from '../wait';
import type { World } from '../world';
import { Host } from './host';
import { type Conditions, Relay } from './relay';
import { UdpRelay } from './udp-relay';

export const TRANSPORTS = ['unix', 'ssh', 'ws', 'wss', 'quic', 'ssh moved to wss'] as const;
export type Transport = (typeof TRANSPORTS)[number];

/** Those whose link runs through a relay that a test can cut. */
export const RELAYED: readonly Transport[] = ['ssh', 'ws', 'wss', 'ssh moved to wss'];

export interface Way {
  /** Where the daemon runs. */
  far: Machine;
  /** Carries the link. */
  relay?: Relay;
  /** Carries the link until it has moved. */
  sshRelay?: Relay;
  udpRelay?: UdpRelay;
  /** What tells `mux` to go this way. */
  args: string[];
  env: Env;
  /** Runs `mux` in the world, and resolves once it shows a prompt over this transport. */
  attach(args?: readonly string[], options?: StartOptions & TermOptions): Promise<Term>;
}

async function prepare(world: World, transport: Transport, conditions?: Conditions): Promise<Omit<Way, 'attach'>> {
  if (transport === 'unix') return { far: world, args: [], env: {} };
  if (transport === 'ssh') {
    const far = await Host.start(world, conditions);
    return { far, relay: far.relay, args: ['--transport', 'ssh', 'box'], env: {} };
  }
  if (transport === 'ssh moved to wss') {
    const far = await Host.start(world, conditions);
    return { far, relay: await far.relayDirectLinks(conditions), sshRelay: far.relay, args: ['box'], env: {} };
  }
  const far = world.machine('far');
  const { port, env } = await far.listen(transport);
  if (transport === 'quic') {
    const udpRelay = await UdpRelay.start(world, port);
    return { far, udpRelay, args: [`quic://127.0.0.1:${udpRelay.port}`], env };
  }
  const relay = await Relay.start(world, port, conditions);
  return { far, relay, args: [`${transport}://127.0.0.1:${relay.port}`], env };
}

export async function wayBy(world: World, transport: Transport, conditions?: Conditions): Promise<Way> {
  const way = await prepare(world, transport, conditions);
  return {
    ...way,
    async attach(args = [], options = {}) {
      const term = await world.attach([...way.args, ...args], { ...options, env: { ...way.env, ...options.env } });
      await until(() => !way.sshRelay?.open, 'the link to leave ssh');
      return term;
    },
  };
}
