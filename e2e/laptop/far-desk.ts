// What the tests of URLs and ports share: a browser that keeps a log, a server in a session, and the accept chord.
import { readFileSync } from 'node:fs';
import { ARM_MS } from '../../client/core/laptop/consent';
import { exchange, type Host, type Machine, type RawPeer, type Term, TestClock, type World } from '../rig';
import { hostWithOwnLoopback } from '../rig/network/own-loopback';

export const BOX = ['--transport', 'ssh', 'box'];
export const WIDE = { cols: 160, screen: true };

/** Makes it the machine's BROWSER, and returns the function that lists the URLs which it was given. */
export function fakeBrowser(machine: Machine): () => string[] {
  const log = machine.write('urls', '');
  machine.env.BROWSER = machine.write('browser', `#!/bin/sh\nprintf '%s\\n' "$1" >>${log}\n`, 0o755);
  return () => readFileSync(log, 'utf8').split('\n').filter(Boolean);
}

const SERVER = `const ports = process.argv.slice(2);
for (const port of ports) require('net').createServer((socket) => socket.resume().end('far')).listen(port, '127.0.0.1');
setImmediate(() => console.log('serving', ports.length));`;

export class FarDesk {
  private constructor(
    readonly host: Host,
    readonly clock: TestClock,
    readonly urls: () => string[],
  ) {}

  static async start(world: World): Promise<FarDesk> {
    const clock = await TestClock.start(world);
    const host = await hostWithOwnLoopback(world);
    host.write('server.cjs', SERVER);
    return new FarDesk(host, clock, fakeBrowser(world));
  }

  /** Starts a background job that answers "far" at these ports. */
  async serve(term: Term, ...ports: number[]): Promise<void> {
    term.type(`node ~/server.cjs ${ports.join(' ')} &`);
    await term.screen.waitFor(RegExp(`serving ${ports.length}\\b`));
  }

  async accept(term: Term, shown: string | RegExp): Promise<void> {
    await this.clock.during(term.screen.waitFor(shown));
    await this.clock.advance(ARM_MS);
    term.chord('\r');
  }
}

/** Empty where nothing answers at this machine's port. */
export function answerAt(port: number): Promise<string> {
  return exchange(port, '').then(String, () => '');
}

/** Has a hand-made daemon answer each view with a blank screen, over which the client can draw its notices. */
export function paintBlank({ link }: RawPeer): void {
  link.handle({
    view(id, { serial, cols, rows }) {
      const facts = { size: { cols, rows }, origin: { x: 0, y: 0 }, modes: {} };
      link.send('screen', id, { serial, changed: [], cursor: { x: 0, y: 0, visible: true }, facts });
    },
  });
}
