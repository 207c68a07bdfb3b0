// Joins a socket to a channel, with back pressure and half-close in both directions.
import type { Socket } from 'node:net';
import type { Channel } from '../../protocol/channels/channel';
import { causeOf } from '../causes';

/** Resets a TCP connection, so that the program does not mistake the cut for the end of the data. */
export function abortSocket(socket: Socket): void {
  const resettable = !socket.destroyed && !socket.writableEnded && socket.remotePort !== undefined;
  if (resettable) socket.resetAndDestroy();
  else socket.destroy();
}

/** `onFailure` hears of a refusal or a failed dial at either end, but not of a lost link. */
export function joinSocket(channel: Channel, socket: Socket, onFailure?: (reason: string) => void): void {
  let dialling = socket.pending;
  socket.on('connect', () => {
    dialling = false;
  });
  socket.on('error', (error) => dialling && channel.close(causeOf(error)));
  socket.on('data', (bytes) => channel.write(bytes) || socket.pause());
  socket.on('end', () => channel.end()).on('close', () => channel.close());
  // A SOCKS client may have half-closed while its connection waited for a link.
  if (socket.readableEnded) channel.end();
  const socketClosed = new Promise((resolve) => socket.on('close', resolve).resume());
  channel.handle({
    data: (bytes) => socket.write(bytes, () => channel.consume(bytes.length)),
    eof: () => socket.end(),
    drain: () => socket.resume(),
    closed(reason) {
      if (reason === undefined) socket.resume().destroySoon();
      else abortSocket(socket);
      if (reason !== undefined && !channel.link.closed) onFailure?.(reason);
      // Until it closes, the socket may hold a window of unread data.
      return socketClosed;
    },
  });
}
