// One connection between a client and a daemon: frames over a pipe. Both ends use it.
//
// Control messages and keystrokes are written at once. Bulk data is pulled from a `Source` only while the window has
// room (see congestion.ts), so it never queues ahead of them. A link can move to another pipe without losing a frame.
import { largeBuffers } from '../buffer-pool';
import { concat, lengthOf, NO_BYTES } from '../bytes';
import { asFailure, Failure } from '../failure';
import { FRAME_PAYLOAD_MAX, LARGE_OUTPUT_MAX, PIPE_QUEUE_MAX } from '../limits';
import { type Draft, MESSAGES, type Message, type MessageName, RAW, type RawName } from '../messages';
import { OUTPUT_HEAD_SIZE } from '../output';
import { check } from './check';
import { encodeMessage, Parts } from './codec';
import { LinkWindow } from './congestion';
import {
  encodeFrame,
  encodeHeader,
  type Frame,
  FrameDecoder,
  HEADER_SIZE,
  malformed,
  oversized,
  PIECEWISE_MIN,
} from './frame';
import { unpack } from './msgpack';
import type { Pipe } from './pipe';
import { failureOf, problemOf } from './problem';
import { SendScheduler, type Source } from './send-scheduler';

export type Handlers = { [Name in MessageName]?: (id: number, message: Message<Name>) => void } & {
  [Name in RawName]?: (id: number, payload: Uint8Array) => void;
};

/** The bounds on what a source may send in one turn, which is otherwise a quarter of the window. */
const BUDGET_MIN = 2048;
const BUDGET_MAX = FRAME_PAYLOAD_MAX - OUTPUT_HEAD_SIZE;

/** A frame this large leaves by itself, rather than be copied into a batch. */
const BATCHED_MAX = 2048;

/** More than this is bulk data, which says nothing of keystrokes, and is not held back. */
const HELD_MAX = 2048;

/** How long frames are handled in one step. Those that came together mostly stay together. */
const DISPATCH_STEP_MS = 2;

interface PipeInput {
  pipe: Pipe;
  decoder: FrameDecoder;
  /** The pipe has closed. That takes effect when its frames have been handled. */
  lost?: Failure;
}

export class Link {
  readonly window = new LinkWindow();
  /** When anything last arrived, by the link's clock. */
  heardAt: number;
  /** Bytes that have arrived in all, on the pipe that was being read. */
  received = 0;
  /** Called when both ends have left the old pipe. */
  onMoved: (() => void) | undefined;
  /** Called with the path's round trip, each time that it has been measured. */
  onRoundTrip: ((ms: number) => void) | undefined;
  /** Runs a job until it returns false. The daemon replaces it, to spread long work over turns of its event loop. */
  schedule = (job: () => boolean): void => {
    while (job());
  };
  private output: Pipe;
  /** Frames are read from the first. There is a second while the link is about to move. */
  private inputs: PipeInput[] = [];
  private readonly handlers = new Map<number, (id: number, payload: Uint8Array) => void>();
  private readonly closeListeners = new Set<(failure: Failure) => void>();
  private readonly scheduler = new SendScheduler();
  private readonly parts = new Parts();
  /** Frames that leave in one write when the current batch ends. */
  private batched: Uint8Array[] | undefined;
  /** What waits for `writeHeld`, while writes are held. */
  private held: Uint8Array | undefined;
  private pumping = false;
  private dispatching = false;
  private paused = false;
  private failure: Failure | undefined;
  private bytesMax = Infinity;
  /** The link that has taken over this one's pipe. */
  private movedTo: Link | undefined;

  constructor(
    pipe: Pipe,
    readonly now: () => number = () => performance.now(),
  ) {
    this.output = pipe;
    this.heardAt = now();
    const input = { pipe, decoder: new FrameDecoder(RAW.channel_data) };
    this.inputs.push(input);
    this.handle({
      ping: (id) => this.sendRaw('pong', id),
      pong: (id) => {
        this.window.answered(id, this.now());
        if (this.window.unloadedRttMs < Infinity) this.onRoundTrip?.(this.window.unloadedRttMs);
        this.probeIfDue();
        this.pump();
      },
      moved: () => {
        this.move();
        void this.inputs.shift()?.pipe.close();
        this.onMoved?.();
      },
      bye: (_, problem) => this.destroy(failureOf(problem)),
    });
    pipe.read({
      data: (bytes) => (this.movedTo ?? this).receive(input, bytes),
      close: (error) => (this.movedTo ?? this).lose(input, error),
    });
  }

  get closed(): boolean {
    return this.failure !== undefined;
  }

  /** Frames that have no handler, of known types or not, are skipped. */
  handle(handlers: Handlers): void {
    for (const [name, handler] of Object.entries(handlers) as [string, (id: number, value: unknown) => void][]) {
      if (name in RAW) {
        this.handlers.set(RAW[name as RawName], handler);
      } else {
        const { type, schema } = MESSAGES[name as MessageName];
        const what = `a message "${name}"`;
        this.handlers.set(type, (id, payload) => handler(id, check(schema, unpack(payload, what), what)));
      }
    }
  }

  /** Called once, with the reason, however the link ends. */
  onClose(listener: (failure: Failure) => void): void {
    if (this.failure) listener(this.failure);
    else this.closeListeners.add(listener);
  }

  /** Ends the link if the peer sends more than this in all. For a peer that is not yet authenticated. */
  limitReceived(bytesMax: number): void {
    this.bytesMax = bytesMax;
  }

  /** Call it before the hello that asks for large frames. */
  acceptLargeFrames(): void {
    for (const { decoder } of this.inputs) decoder.largeType = RAW.output;
  }

  send<Name extends MessageName>(name: Name, id: number, message: Draft<Name>): void {
    for (const frame of encodeMessage(name, id, message)) this.write(frame);
    this.probeIfDue();
  }

  sendRaw(name: RawName, id: number, head?: Uint8Array, body?: Uint8Array): void {
    this.write(encodeFrame(RAW[name], id, head, body));
    this.probeIfDue();
  }

  /** As `sendRaw` of the pieces joined. Large ones are not copied, and leave in one write with any ping that is due. */
  sendPieces(name: RawName, id: number, pieces: Uint8Array[], onWritten?: () => void): void {
    const { output, window } = this;
    const length = lengthOf(pieces);
    if (length > (name === 'output' ? LARGE_OUTPUT_MAX : FRAME_PAYLOAD_MAX)) throw oversized(length);
    if (length < PIECEWISE_MIN || !output.writev || this.failure) return void this.sendRaw(name, id, concat(pieces));
    this.flush();
    this.flushHeld();
    window.count(HEADER_SIZE + length);
    const ping = window.wantsProbe ? [encodeFrame(RAW.ping, window.probe(this.now()))] : [];
    window.count(lengthOf(ping));
    output.writev([encodeHeader(RAW[name], id, length), ...pieces, ...ping], onWritten);
    this.checkQueue();
  }

  /** Sends an `output` frame of more than the usual limit. `body` is copied. */
  sendLarge(id: number, head: Uint8Array, body: Uint8Array): void {
    const buffer = largeBuffers.take();
    buffer.set(body);
    this.sendPieces('output', id, [head, buffer.subarray(0, body.length)], () => largeBuffers.giveBack(buffer));
  }

  /** Returns the ping's id. */
  ping(): number {
    const id = this.window.probe(this.now());
    this.write(encodeFrame(RAW.ping, id));
    return id;
  }

  /** Everything that `action` sends leaves in one write. */
  batch<Result>(action: () => Result): Result {
    if (this.batched) return action();
    this.batched = [];
    try {
      return action();
    } finally {
      this.flush();
      this.batched = undefined;
    }
  }

  /** Writes what the current batch has gathered so far. */
  flush(): void {
    if (this.batched?.length && !this.failure) this.toPipe(concat(this.batched.splice(0)));
  }

  /** From now on, small writes wait for `writeHeld`; see chaff.ts. */
  holdWrites(): void {
    this.flush();
    this.held ??= NO_BYTES;
  }

  /** Writes what has waited, with a `chaff` frame that pads it to a multiple of this size. */
  writeHeld(chaffId: number, multiple: number): void {
    const { held } = this;
    if (!held || this.failure) return;
    const padding = new Uint8Array((multiple - ((held.length + HEADER_SIZE) % multiple)) % multiple);
    this.held = NO_BYTES;
    this.output.write(concat([held, encodeFrame(RAW.chaff, chaffId, padding)]));
  }

  stopHolding(): void {
    this.flushHeld();
    this.held = undefined;
  }

  /** Frames that arrive from now on wait for `resume`. */
  pause(): void {
    this.paused = true;
  }

  resume(): void {
    if (!this.paused) return;
    this.paused = false;
    this.dispatch();
  }

  /** Says that a source has something to send. It is asked until it returns false. */
  wake(source: Source): void {
    this.scheduler.add(source);
    this.pump();
  }

  /** Takes over the pipe of `other`, a link that has carried only hellos, ready for `move`. */
  adopt(other: Link): void {
    other.flush();
    other.movedTo = this;
    this.inputs.push(...other.inputs);
    other.end(new Failure('moved', 'the link has moved'));
  }

  /**
   * Goes on over the adopted pipe. Each end finishes the old pipe with `moved`, and reads it that far before it
   * reads the new one, so every attachment and channel carries on unbroken.
   */
  move(): void {
    const next = this.inputs[1]?.pipe;
    if (!next) throw malformed('a move with nowhere to go');
    if (this.output === next) return;
    this.write(encodeFrame(RAW.moved, 0));
    this.flush();
    this.flushHeld();
    this.output = next;
    this.window.forgetPath();
  }

  /** Tells the peer why, and closes once that has been sent. */
  async close(failure = new Failure('closed', 'the link was closed')): Promise<void> {
    if (this.failure) return;
    this.send('bye', 0, problemOf(failure));
    this.flush();
    this.flushHeld();
    const closing = this.inputs.map(({ pipe }) => pipe.close());
    this.end(failure);
    await Promise.all(closing);
  }

  destroy(failure: Failure): void {
    if (this.failure) return;
    for (const { pipe } of this.inputs) pipe.destroy();
    this.end(failure);
  }

  private end(failure: Failure): void {
    this.failure = failure;
    this.inputs = [];
    this.scheduler.clear();
    for (const listener of this.closeListeners) listener(failure);
    this.closeListeners.clear();
  }

  private write(frame: Uint8Array): void {
    if (this.failure) return;
    this.window.count(frame.length);
    if (this.batched && frame.length < BATCHED_MAX) {
      this.batched.push(frame);
      return;
    }
    this.flush();
    this.toPipe(frame);
  }

  private toPipe(bytes: Uint8Array): void {
    if (this.held && this.held.length + bytes.length <= HELD_MAX) {
      this.held = concat([this.held, bytes]);
      return;
    }
    this.flushHeld();
    this.output.write(bytes);
  }

  private flushHeld(): void {
    if (!this.held?.length || this.failure) return;
    this.output.write(this.held);
    this.held = NO_BYTES;
  }

  private probeIfDue(): void {
    if (!this.window.wantsProbe) return;
    this.ping();
    this.checkQueue();
  }

  private checkQueue(): void {
    if (this.output.queued > PIPE_QUEUE_MAX) this.destroy(new Failure('lost', 'the other end stopped reading'));
  }

  private pump(): void {
    if (this.pumping) return;
    this.pumping = true;
    this.schedule(this.pullOne);
  }

  private readonly pullOne = (): boolean => {
    const source = this.window.room > 0 ? this.scheduler.take() : undefined;
    const budget = Math.min(Math.max(Math.floor(this.window.size / 4), BUDGET_MIN), BUDGET_MAX);
    this.closeOnError(() => source?.pull(budget) && !this.failure && this.scheduler.add(source));
    this.pumping = source !== undefined;
    return this.pumping;
  };

  private closeOnError(action: () => unknown): void {
    try {
      action();
    } catch (error) {
      void this.close(asFailure(error, 'fault'));
    }
  }

  private receive(input: PipeInput, bytes: Uint8Array): void {
    if (this.failure) return;
    // Bytes on the new pipe are no sign of life: if the old pipe has died, they will never be read.
    if (input === this.inputs[0]) {
      this.heardAt = this.now();
      this.received += bytes.length;
    }
    input.decoder.push(bytes);
    this.dispatch();
    if (this.received > this.bytesMax || input.decoder.buffered > PIPE_QUEUE_MAX) {
      void this.close(malformed('too much data before authentication'));
    }
  }

  private dispatch(): void {
    if (this.dispatching) return;
    this.dispatching = true;
    this.schedule(this.deliverSome);
  }

  private readonly deliverSome = (): boolean => {
    const deadline = this.now() + DISPATCH_STEP_MS;
    let frame: Frame | undefined;
    this.closeOnError(() =>
      this.batch(() => {
        do {
          frame = this.paused ? undefined : this.inputs[0]?.decoder.next();
          if (frame) this.deliver(frame);
        } while (frame && this.now() < deadline);
      }),
    );
    this.dispatching = frame !== undefined;
    const lost = this.dispatching || this.paused ? undefined : this.inputs.find((input) => input.lost)?.lost;
    if (lost) this.destroy(lost);
    return this.dispatching;
  };

  private deliver(frame: Frame): void {
    const payload = this.parts.join(frame);
    if (payload) this.handlers.get(frame.type)?.(frame.id, payload);
  }

  private lose(input: PipeInput, error?: Error): void {
    const index = this.inputs.indexOf(input);
    if (index > 0 && input.pipe !== this.output) this.inputs.splice(index, 1);
    input.lost = new Failure('lost', error?.message ?? 'the other end hung up');
    this.dispatch();
  }
}
