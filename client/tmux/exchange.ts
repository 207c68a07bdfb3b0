// One `tmux` request on a link of its own.
//
// Editors run `mux-tmux` at each keystroke, so this speaks the few frames that it needs itself. `Link` and the schemas
// of all messages would take longer to load than the request takes. The daemon is the user's own, on this machine.
import type { Socket } from 'node:net';
import { concat, slices } from '../../protocol/bytes';
import { Failure, failureCode } from '../../protocol/failure';
import { FRAME_PAYLOAD_MAX } from '../../protocol/limits';
import { encodeFrame, FrameDecoder } from '../../protocol/link/frame';
import { pack, unpack } from '../../protocol/link/msgpack';
import type { Draft, MESSAGES, PROTOCOL, RAW } from '../../protocol/messages';
import type { DraftParams, EventOf, Result } from '../../protocol/requests';
import type { TMUX } from '../../protocol/tmux/request';

/** The compiler checks these copies against protocol/messages.ts. */
const OWN_PROTOCOL: typeof PROTOCOL = 1;
const TYPES: { [Name in 'hello' | 'bye' | 'request' | 'reply' | 'event']: (typeof MESSAGES)[Name]['type'] } & Pick<
  typeof RAW,
  'ping' | 'pong' | 'part'
> = { hello: 0x01, bye: 0x02, request: 0x10, reply: 0x89, event: 0x8a, ping: 0x03, pong: 0x04, part: 0x05 };

export type TmuxParams = DraftParams<typeof TMUX>;
export type TmuxEvent = EventOf<typeof TMUX>;
export type TmuxResult = Result<typeof TMUX>;

/** `mayHaveRun`: the request was sent, and the daemon did not say that it has run nothing. */
export type Outcome = { result: TmuxResult } | { failure: Failure; mayHaveRun: boolean };

function failureFrom({ code, message }: Draft<'bye'>): Failure {
  return new Failure(failureCode(code), message);
}

function send(socket: Socket, type: number, id: number, message: unknown): void {
  const pieces = [...slices(pack(message), FRAME_PAYLOAD_MAX)];
  socket.write(concat(pieces.map((piece, at) => encodeFrame(at < pieces.length - 1 ? TYPES.part : type, id, piece))));
}

/** As with tmux, there is no time limit. A daemon that is being upgraded keeps a new link waiting. */
export function exchange(socket: Socket, params: TmuxParams, onEvent: (event: TmuxEvent) => void): Promise<Outcome> {
  return new Promise((resolve) => {
    const decoder = new FrameDecoder();
    const parts: Uint8Array[] = [];
    let sent = false;
    const fail = (failure: Failure, mayHaveRun = sent) => resolve({ failure, mayHaveRun });
    const read = <Value>(last: Uint8Array) => unpack(concat([...parts.splice(0), last]), 'a message') as Value;
    const handlers: Record<number, (payload: Uint8Array, id: number) => void> = {
      [TYPES.part]: (payload) => parts.push(payload),
      [TYPES.ping]: (_, id) => socket.write(encodeFrame(TYPES.pong, id)),
      [TYPES.bye]: (payload) => fail(failureFrom(read(payload))),
      [TYPES.event]: (payload) => onEvent(read<{ event: TmuxEvent }>(payload).event),
      [TYPES.hello]: (payload) => {
        const { protocol = 0 } = read<Draft<'hello'>>(payload);
        if (protocol < OWN_PROTOCOL) return fail(new Failure('old_daemon', 'the daemon is too old for this client'));
        sent = true;
        send(socket, TYPES.request, 1, { method: 'tmux' satisfies typeof TMUX.name, params });
      },
      [TYPES.reply]: (payload) => {
        const { result, error } = read<Draft<'reply'>>(payload);
        if (error) fail(failureFrom(error), error.code !== 'upgrading');
        else resolve({ result: { status: 0, ...(result as Partial<TmuxResult>) } });
      },
    };
    socket.on('data', (bytes) => {
      decoder.push(bytes);
      for (let frame = decoder.next(); frame; frame = decoder.next()) {
        handlers[frame.type]?.(frame.payload, frame.id);
        if (frame.type !== TYPES.part) parts.length = 0;
      }
    });
    socket.on('error', () => {}).on('close', () => fail(new Failure('lost', 'server exited unexpectedly')));
    // With an id, a daemon of a later protocol refuses this client. It need only differ from those of open links.
    const client = `tmux-${process.pid}-${Math.random()}`;
    send(socket, TYPES.hello, 0, { version: '', protocol: OWN_PROTOCOL, features: [], client });
  });
}
