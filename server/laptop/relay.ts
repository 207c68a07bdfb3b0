// Relays a program's channel to the client that answers for its session. See protocol/channels/laptop.ts.
import type { Channel, ChannelHandler } from '../../protocol/channels/channel';
import { type Asker, LAPTOP_SERVICES, type LaptopService } from '../../protocol/channels/laptop';
import type { ChannelTable } from '../../protocol/channels/table';
import { Failure, messageOf } from '../../protocol/failure';
import { sessionsOf } from '../../protocol/workspace/workspace';
import type { Services } from '../services';
import type { AttachmentLink, PeerAttachment } from '../session/clients/attachment';
import { hasRead, SEEN_MS } from '../session/clients/link-read';

/**
 * The clients that could answer for a session, best first: those that hold it, by their last activity in it, and then
 * those that hold another session of its workspace. Only `mux` and the hub can answer, and only if they may type.
 */
export function laptopsOf({ sessions, workspaces }: Services, id: string): AttachmentLink[] {
  const holders = (session: string): PeerAttachment[] =>
    [...(sessions.get(session)?.clients.attachments ?? [])].filter(
      ({ readOnly, request }) => !readOnly && (request.showsWindows || request.relayed),
    );
  const workspace = workspaces.running.placeOf(id)?.workspace;
  const own = holders(id).sort((a, b) => b.rank - a.rank);
  const near = (workspace ? sessionsOf(workspace) : []).flatMap(holders);
  near.sort((a, b) => b.clientTypedAt - a.clientTypedAt);
  return [...new Set([...own, ...near].map(({ peer }) => peer))];
}

/** Passes over a client that does not answer a ping, such as one on a laptop that has just gone to sleep. */
export async function chooseClient(services: Services, { session, client }: Asker): Promise<AttachmentLink> {
  const { id, name } = services.sessions.find(session);
  const peers = laptopsOf(services, id).filter((peer) => client === undefined || peer.client === client);
  if (peers.length === 0) throw new Failure('refused', `no client is attached to session ${name}`, 'attach with `mux`');
  const awake = peers.map(({ link }) => hasRead(link, SEEN_MS));
  for (const [index, peer] of peers.entries()) if (await awake[index]) return peer;
  throw new Failure('timeout', `the client of session ${name} does not answer`, 'attach again');
}

/** Bytes are credited only once they have been sent on, so the daemon holds one window of them at most. */
function splice(first: Channel, second: Channel): void {
  const held = new Map([first, second].map((channel) => [channel, 0]));
  const credit = (from: Channel) => {
    from.consume(held.get(from) ?? 0);
    held.set(from, 0);
  };
  const handler = (own: Channel, other: Channel): ChannelHandler => ({
    data: (bytes) => {
      held.set(own, (held.get(own) ?? 0) + bytes.length);
      if (other.write(bytes)) credit(own);
    },
    drain: () => credit(other),
    eof: () => other.end(),
    closed: (reason) => other.close(reason),
  });
  first.handle(handler(first, second));
  second.handle(handler(second, first));
}

async function relay(services: Services, service: LaptopService, program: Channel, params: Asker): Promise<void> {
  const { channels } = await chooseClient(services, params);
  if (!program.closed) splice(program, channels.open(service, params));
}

/** For the link of a program on the daemon's own machine. */
export function serveLaptopRelay(channels: ChannelTable, services: Services): void {
  for (const service of LAPTOP_SERVICES) {
    channels.serve(service, (channel, params) => {
      relay(services, service, channel, params).catch((error) => channel.close(messageOf(error)));
    });
  }
}
