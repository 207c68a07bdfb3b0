// A hand-made client of a real daemon.
import { randomUUID } from 'node:crypto';
import { toBytes } from '../../../protocol/bytes';
import { encodeInputHead } from '../../../protocol/input';
import { Caller } from '../../../protocol/link/caller';
import { type Draft, type Message, PROTOCOL_FIELDS } from '../../../protocol/messages';
import type { Machine } from '../machine';
import { dial } from '../network/sockets';
import { SocketPeer } from './peer';

export class RawClient extends SocketPeer {
  readonly caller = new Caller(this.link);
  private readonly inputOffsets = new Map<number, number>();

  /** Connects to the machine's running daemon, and says nothing. */
  static async dial(machine: Machine, path = machine.socket): Promise<RawClient> {
    const client = new RawClient(await dial(path));
    machine.site.defer(() => client.socket.destroy());
    return client;
  }

  /** Connects, and exchanges hellos. */
  static async connect(machine: Machine, hello: Partial<Draft<'hello'>> = {}, path?: string): Promise<RawClient> {
    const client = await RawClient.dial(machine, path);
    client.link.send('hello', 0, { version: '0.0.0', ...PROTOCOL_FIELDS, label: 'raw@test', ...hello });
    await client.next('hello');
    return client;
  }

  /** By default to the most recently used session, and with no output. */
  async attach(id: number, attach: Partial<Draft<'attach'>> = {}): Promise<Message<'attached'>> {
    const view = { kind: 'none', cols: 80, rows: 24, serial: 1, active: true } as const;
    this.link.send('attach', id, { token: randomUUID(), create: 'never', view, ...attach });
    const { body } = await this.next('attached', id);
    this.inputOffsets.set(id, body.input);
    return body;
  }

  /** Sends input at the offset that is due. */
  type(id: number, text: string, typed = true): void {
    const input = { offset: this.inputOffsets.get(id) ?? 0, bytes: toBytes(text), typed };
    this.inputOffsets.set(id, input.offset + input.bytes.length);
    this.link.sendRaw('input', id, encodeInputHead(input), input.bytes);
  }
}
