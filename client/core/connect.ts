// Starts a client in a program on this machine, on the route to its target.

import { randomId } from '../../machine/random';
import { type Failure, messageOf } from '../../protocol/failure';
import { formatTarget } from '../../protocol/target';
import { adviceFromHere } from './advice';
import { Client, type ClientOptions } from './client';
import type { RouteOptions } from './route/dial';
import { routeTo } from './route/route';

export type OpenOptions = ClientOptions & RouteOptions;

export function openClient(options: OpenOptions): Client {
  const { target, onNotice = () => {} } = options;
  const reword = (failure: Failure) => adviceFromHere(failure, options);
  const remote = target.kind !== 'local';
  let keys: typeof import('./route/output-keys') | undefined;
  const loadRoute = async () => {
    if (remote) keys = await import('./route/output-keys');
    return routeTo(options);
  };
  const client = new Client(randomId(16), loadRoute(), { ...options, reword, remote });
  const keysFailed = (error: unknown) =>
    onNotice(`the history of ${formatTarget(target)} may not outlast a reboot there: ${messageOf(error)}`);
  client.use({ connect: (connection) => void keys?.exchangeOutputKeys(connection, target).catch(keysFailed) });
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
