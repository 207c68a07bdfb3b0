// A hand-made daemon for a real client to dial.
import { toBytes } from '../../../protocol/bytes';
import { EARLY_SNAPSHOT } from '../../../protocol/early-snapshot';
import { type Draft, type Message, PROTOCOL_FIELDS } from '../../../protocol/messages';
import type { SessionInfo } from '../../../protocol/session';
import type { Machine } from '../machine';
import { serve } from '../network/sockets';
import { PROMPT } from '../terminal/term';
import { Changes } from '../wait';
import { SocketPeer } from './peer';

const SESSION: SessionInfo = {
  id: 'fake-session',
  name: '0',
  pid: 0,
  command: ['sh'],
  tags: {},
  title: '',
  cols: 80,
  rows: 24,
  createdAt: 0,
  usedAt: 0,
  agentSocket: '',
  clients: 1,
  attached: [],
  signer: null,
  cwd: '/',
  foreground: 'sh',
  state: 'idle',
  lastExitCode: null,
  attention: null,
  ports: [],
  workspace: 'fake',
  window: 1,
  split: null,
};

export class FakeDaemon {
  private readonly waiting: SocketPeer[] = [];
  private readonly changes = new Changes();

  /** Give `socket` to a client as `--sock`. */
  private constructor(readonly socket: string) {}

  /** It hangs up on the link that asks for an early snapshot, unless `earlyLinks` is set. */
  static async start(machine: Machine, { earlyLinks = false } = {}): Promise<FakeDaemon> {
    const daemon = new FakeDaemon(machine.site.freshPath('fake'));
    await serve(
      machine.site,
      (socket) =>
        socket.once('data', (first: Buffer) => {
          if (!earlyLinks && first.includes(EARLY_SNAPSHOT.name)) return void socket.destroy();
          socket.pause().unshift(first);
          daemon.waiting.push(new SocketPeer(socket));
          daemon.changes.notify();
        }),
      daemon.socket,
    );
    return daemon;
  }

  /** The next client to dial, to which nothing has been said. */
  accept(): Promise<SocketPeer> {
    return this.changes.wait(() => this.waiting.shift(), 'a client to dial');
  }

  /** The next client, with hellos exchanged. */
  async handshake(hello: Partial<Draft<'hello'>> = {}): Promise<SocketPeer> {
    const peer = await this.accept();
    await peer.next('hello');
    peer.link.send('hello', 0, { version: '0.0.0', ...PROTOCOL_FIELDS, socket: this.socket, ...hello });
    return peer;
  }

  /** The next client, attached to a session that shows a prompt. `id` is the attachment's. */
  async attached(
    hello?: Partial<Draft<'hello'>>,
  ): Promise<{ peer: SocketPeer; id: number; attach: Message<'attach'> }> {
    const peer = await this.handshake(hello);
    const { id, body: attach } = await peer.next('attach');
    const { cols, rows, serial } = attach.view;
    const screen = toBytes(`${PROMPT} `);
    peer.link.send('attached', id, { session: { ...SESSION, cols, rows }, input: attach.input });
    peer.link.send('snapshot', id, { serial, offset: 0, length: screen.length });
    peer.link.sendRaw('snapshot_data', id, screen);
    return { peer, id, attach };
  }
}
