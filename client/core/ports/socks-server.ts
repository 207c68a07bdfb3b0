// Runs a SOCKS handshake on a socket, for `-D`, or on a channel, for a RemoteForward that has no destination.
import type { Socket } from 'node:net';
import type { Channel } from '../../../protocol/channels/channel';
import type { Endpoint } from '../../../protocol/endpoint';
import { dialEndpoint } from '../../../transport/ports/endpoint';
import { joinSocket } from '../../../transport/ports/join';
import { SocksHandshake } from './socks';

/** A program sends its handshake at once. Some browsers connect a few seconds before they need to. */
export const HANDSHAKE_MS = 30_000;

/** Calls `connect` with the socket paused, and with any data that followed the request unread. */
export function acceptSocks(socket: Socket, connect: (to: Endpoint) => void): void {
  const handshake = new SocksHandshake();
  const giveUp = () => socket.destroySoon();
  const timer = setTimeout(giveUp, HANDSHAKE_MS).unref();
  const onData = (bytes: Buffer) => {
    const step = handshake.feed(bytes);
    socket.write(step.reply);
    if (step.kind === 'more') return;
    clearTimeout(timer);
    socket.off('data', onData).off('end', giveUp);
    if (step.kind !== 'connect') return giveUp();
    socket.pause().unshift(step.rest);
    connect(step.to);
  };
  socket.on('data', onData).on('end', giveUp).resume();
}

/** `permitted` is as ssh's PermitRemoteOpen has it: `any`, `none`, or words such as `host:port` and `*:443`. */
export function isPermitted(permitted: string[], { host, port }: { host: string; port: number }): boolean {
  return permitted.some((word) => {
    const [, name, number] = /^\[?(.*?)\]?[:/]([\d*]+)$/.exec(word) ?? [];
    return word === 'any' || ((name === '*' || name === host) && (number === '*' || Number(number) === port));
  });
}

/** Dials, from this machine, what the program at the far end of the channel asks for. */
export function serveReverseSocks(channel: Channel, permitted: string[]): void {
  const handshake = new SocksHandshake();
  const timer = setTimeout(() => channel.close(), HANDSHAKE_MS).unref();
  channel.handle({
    data(bytes) {
      const step = handshake.feed(bytes);
      channel.consume(bytes.length);
      if (step.kind === 'connect' && !isPermitted(permitted, step.to))
        return channel.close('PermitRemoteOpen does not allow that');
      channel.write(step.reply);
      if (step.kind === 'refused') channel.close();
      if (step.kind !== 'connect') return;
      clearTimeout(timer);
      const socket = dialEndpoint(step.to);
      joinSocket(channel, socket);
      socket.write(step.rest);
    },
    eof: () => channel.close(),
    closed: () => clearTimeout(timer),
  });
}
