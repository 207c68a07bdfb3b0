// Sends what happens in a session, as fast as the link takes it and no faster.

import { slices } from '../../protocol/bytes';
import type { Size } from '../../protocol/fields';
import { FRAME_PAYLOAD_MAX } from '../../protocol/limits';
import type { Link } from '../../protocol/link';
import type { Request } from '../../protocol/responder';
import type { TAIL, TailEvent } from '../../protocol/script';
import type { Source } from '../../protocol/send-scheduler';
import { TailQueue } from '../../protocol/tail-queue';
import { untilAborted } from '../../protocol/wait';
import type { Session } from '../session/session';
import { observe } from './observe';

/** Resolves with the session's exit status, once everything before it has been sent. */
export function tail(
  session: Session,
  since: number | undefined,
  link: Link,
  { emit, signal }: Request<typeof TAIL>,
): Promise<number | null> {
  return new Promise((resolve) => {
    const queue = new TailQueue();
    let finish: (() => void) | undefined;
    const source: Source = {
      lane: 'output',
      pull() {
        const next = signal.aborted ? undefined : queue.take();
        if (next) emit(next);
        else finish?.();
        return next !== undefined;
      },
    };
    const push = (event: TailEvent) => {
      queue.push(event);
      link.wake(source);
    };
    const output = (bytes: Uint8Array, offset: number) => {
      for (const piece of slices(bytes, FRAME_PAYLOAD_MAX / 2)) {
        const more = piece.byteOffset + piece.length < bytes.length;
        push({ type: 'output', bytes: piece, offset: offset + piece.byteOffset, more });
      }
    };
    const exit = (status: number | null) => {
      finish = () => stop(status);
      link.wake(source);
    };
    const onBell = () => push({ type: 'bell' });
    const onResize = ({ cols, rows }: Size) => push({ type: 'resize', cols, rows });
    const stopObserving = observe(session, {
      output,
      mark({ kind, status }) {
        if (kind === 'start') push({ type: 'command' });
        if (kind === 'prompt') push({ type: 'prompt', exitCode: status });
      },
      exit,
    });
    const stop = (status: number | null) => {
      stopObserving();
      session.events.off('bell', onBell).off('resize', onResize);
      resolve(status);
    };
    session.events.on('bell', onBell).on('resize', onResize);
    void untilAborted(signal).then(() => stop(null));
    const { log } = session;
    const offset = since !== undefined && since >= log.start && since <= log.end ? since : log.end;
    emit({ type: 'attached', id: session.id, offset });
    output(new Uint8Array(log.read(offset, log.end - offset)), offset);
    if (session.ended) exit(session.status);
  });
}
