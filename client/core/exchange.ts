// One request on a link of its own, for a command that then exits.
//
// Editors run `mux-tmux` at each keystroke, and scripts run `muxa` in loops, so this speaks the few frames that it needs itself.
// `Client`, `Link` and the table of messages would take longer to load than the request takes. The daemon is the user's own, on
// this machine.
import type { Socket } from 'node:net';
import { concat, slices } from '../../protocol/bytes';
import { Failure } from '../../protocol/failure';
import { FRAME_PAYLOAD_MAX } from '../../protocol/limits';
import { encodeFrame, FrameDecoder } from '../../protocol/link/frame';
import { pack, unpack } from '../../protocol/link/msgpack';
import { failureOf } from '../../protocol/link/problem';
import type { Draft, MESSAGES, PROTOCOL, RAW } from '../../protocol/messages';
import type { DraftParams, DraftResult, EventOf, Method } from '../../protocol/requests';

/** The compiler checks these copies against protocol/messages.ts. */
const OWN_PROTOCOL: typeof PROTOCOL = 1;
const TYPES: { [Name in 'hello' | 'bye' | 'request' | 'reply' | 'event']: (typeof MESSAGES)[Name]['type'] } & Pick<
  typeof RAW,
  'ping' | 'pong' | 'part'
> = { hello: 0x01, bye: 0x02, request: 0x10, reply: 0x89, event: 0x8a, ping: 0x03, pong: 0x04, part: 0x05 };

/** `result` has not been checked. `mayHaveRun`: the request was sent, and the daemon did not say that it has run nothing. */
export type Outcome<M extends Method> = { result: DraftResult<M> } | { failure: Failure; mayHaveRun: boolean };

export interface ExchangeOptions<M extends Method> {
  /** The request changes nothing, so it leaves with the hello, before the daemon's protocol is known. */
  repeatable?: boolean;
  /** The daemon has answered, and the request has been sent. */
  onHello?(daemon: Draft<'hello'>): void;
  onEvent?(event: EventOf<M>): void;
}

function encode(type: number, id: number, message: unknown): Uint8Array {
  const pieces = [...slices(pack(message), FRAME_PAYLOAD_MAX)];
  return concat(pieces.map((piece, at) => encodeFrame(at < pieces.length - 1 ? TYPES.part : type, id, piece)));
}

/** There is no time limit. A daemon that is being upgraded keeps a new link waiting. */
export function exchange<M extends Method>(
  socket: Socket,
  request: { method: M['name']; params: DraftParams<M> },
  { repeatable, onHello, onEvent }: ExchangeOptions<M>,
): Promise<Outcome<M>> {
  return new Promise((resolve) => {
    const decoder = new FrameDecoder();
    const parts: Uint8Array[] = [];
    let sent = false;
    const fail = (failure: Failure, mayHaveRun = sent) => resolve({ failure, mayHaveRun });
    const read = <Value>(last: Uint8Array) => unpack(concat([...parts.splice(0), last]), 'a message') as Value;
    const handlers: Record<number, (payload: Uint8Array, id: number) => void> = {
      [TYPES.part]: (payload) => parts.push(payload),
      [TYPES.ping]: (_, id) => socket.write(encodeFrame(TYPES.pong, id)),
      [TYPES.bye]: (payload) => fail(failureOf(read(payload))),
      [TYPES.event]: (payload) => onEvent?.(read<{ event: EventOf<M> }>(payload).event),
      [TYPES.hello]: (payload) => {
        const daemon = read<Draft<'hello'>>(payload);
        if ((daemon.protocol ?? 0) < OWN_PROTOCOL)
          return fail(new Failure('old_daemon', 'the daemon is too old for this client'));
        sent = true;
        if (!repeatable) socket.write(encode(TYPES.request, 1, request));
        onHello?.(daemon);
      },
      [TYPES.reply]: (payload) => {
        const { result, error } = read<Draft<'reply'>>(payload);
        if (error) fail(failureOf(error), error.code !== 'upgrading');
        else resolve({ result });
      },
    };
    socket.on('data', (bytes) => {
      decoder.push(bytes);
      for (let frame = decoder.next(); frame; frame = decoder.next()) {
        handlers[frame.type]?.(frame.payload, frame.id);
        if (frame.type !== TYPES.part) parts.length = 0;
      }
    });
    socket.on('error', () => {}).on('close', () => fail(new Failure('lost', 'the other end hung up')));
    // With an id, a daemon of a later protocol refuses this client. It need only differ from those of open links.
    const client = `${process.pid}-${Math.random()}`;
    const hello = encode(TYPES.hello, 0, { version: '', protocol: OWN_PROTOCOL, features: [], client });
    socket.write(repeatable ? concat([hello, encode(TYPES.request, 1, request)]) : hello);
  });
}
