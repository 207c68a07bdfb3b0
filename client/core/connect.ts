// Starts a client in a program on this machine: on the route to its target, and with its forwarded ports.

import { VERSION } from '../../machine/installation';
import { randomId } from '../../machine/random';
import type { Forward } from '../../protocol/forwarding';
import { stripControls } from '../../protocol/text';
import { Client, type ClientOptions } from './client';
import { missingFeature, upgradeHint } from './compatibility';
import type { RouteOptions } from './dial';
import { routeTo } from './route';

export interface OpenOptions extends ClientOptions, RouteOptions {
  forwards?: Forward[];
  /** Something that the user should know and that concerns no one attachment. */
  onNotice?(text: string): void;
}

export function openClient(options: OpenOptions): Client {
  const { target, forwards = [], onNotice = () => {} } = options;
  const prepare = async () => {
    const route = await routeTo(options);
    if (forwards.length > 0) client.use(new (await import('./ports')).Ports(forwards, onNotice));
    return route;
  };
  const client: Client = new Client(randomId(16), prepare(), { ...options, remote: target.kind !== 'local' });
  const warned = new Set<string>();
  client.use({
    connect({ daemon }) {
      const noPorts = forwards.length > 0 ? missingFeature('ports', daemon, target) : undefined;
      for (const warning of [noPorts, upgradeHint(daemon, VERSION, target)]) {
        if (!warning || warned.has(warning.message)) continue;
        warned.add(warning.message);
        onNotice(stripControls(warning.message));
      }
    },
  });
  return client;
}

/** Runs `action` with a client that has one link, and closes it. */
export async function withClient<Value>(options: OpenOptions, action: (client: Client) => Promise<Value>) {
  const client = openClient(options);
  try {
    return await action(client);
  } finally {
    await client.close();
  }
}
