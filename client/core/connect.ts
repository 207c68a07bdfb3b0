// Starts a client in a program on this machine, on the route to its target.

import { VERSION } from '../../machine/installation';
import { randomId } from '../../machine/random';
import type { Failure } from '../../protocol/failure';
import { stripControls } from '../../protocol/text';
import { adviceFromHere } from './advice';
import { Client, type ClientOptions } from './client';
import { upgradeHint } from './compatibility';
import type { RouteOptions } from './dial';
import { routeTo } from './route';

export interface OpenOptions extends ClientOptions, RouteOptions {
  /** Something that the user should know and that concerns no one attachment. */
  onNotice?(text: string): void;
}

export function openClient(options: OpenOptions): Client {
  const { target, onNotice = () => {} } = options;
  const reword = (failure: Failure) => adviceFromHere(failure, options);
  const client = new Client(randomId(16), routeTo(options), { ...options, reword, remote: target.kind !== 'local' });
  let warned: string | undefined;
  client.use({
    connect({ daemon }) {
      const outdated = upgradeHint(daemon, VERSION, target);
      const hint = outdated && reword(outdated).message;
      if (hint && hint !== warned) onNotice(stripControls(hint));
      warned = hint;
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
