// Things that wait until a test lets them go on.
import { existsSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import type { Machine } from './machine';
import { serve } from './network/sockets';
import { until } from './wait';

/** `command` is for a shell, and waits until `open`. */
export function shellGate(machine: Machine) {
  const [reached, opened] = [machine.site.freshPath('reached'), machine.site.freshPath('opened')];
  return {
    command: `touch ${reached}; until [ -e ${opened} ]; do sleep 0.02; done`,
    reached: () => until(() => existsSync(reached), 'a shell to reach its gate'),
    open: () => void machine.write(opened, ''),
  };
}

/** A second socket for the machine's daemon. What a client sends to it waits until `open`. */
export async function socketGate(machine: Machine) {
  const path = machine.site.freshPath('gate');
  const { sockets } = await serve(machine.site, () => {}, path);
  const passOn = (socket: Socket) => socket.pipe(connect(machine.socket).on('error', () => {})).pipe(socket);
  return {
    path,
    reached: () => until(() => [...sockets].some(({ readableLength }) => readableLength > 0), "a client's hello"),
    open: () => sockets.forEach(passOn),
  };
}
