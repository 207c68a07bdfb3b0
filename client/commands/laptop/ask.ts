// A program's end of a laptop service; see protocol/channels/laptop.ts.
import type * as v from 'valibot';
import type { Channel } from '../../../protocol/channels/channel';
import type { LaptopService } from '../../../protocol/channels/laptop';
import { LOCAL } from '../../../protocol/target';
import { openClient } from '../../core/connect';
import { claimedSession } from '../../muxa/identity';

/**
 * Opens a channel to the client that answers for this process's session, and keeps the link until `use` is done. `use`
 * must handle the channel at once. If no client can answer, the channel closes with a reason that says so.
 */
export async function askLaptop<S extends LaptopService, Value>(
  service: S,
  params: Omit<v.InferInput<S['params']>, 'session'>,
  use: (channel: Channel) => Promise<Value>,
): Promise<Value> {
  const { id: session, socket: sock } = await claimedSession();
  const client = openClient({ target: LOCAL, sock, start: false });
  try {
    const { channels } = await client.live();
    return await use(channels.open(service, { ...params, session }));
  } finally {
    await client.close();
  }
}
