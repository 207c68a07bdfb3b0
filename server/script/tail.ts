// Sends what happens in a session, as fast as the link takes it and no faster.

import { slices } from '../../protocol/bytes';
import { FRAME_PAYLOAD_MAX } from '../../protocol/limits';
import type { Link } from '../../protocol/link/link';
import type { Request } from '../../protocol/link/responder';
import type { Source } from '../../protocol/link/send-scheduler';
import type { Params } from '../../protocol/requests';
import type { TAIL } from '../../protocol/script';
import { TailQueue } from '../../protocol/tail-queue';
import { untilAborted } from '../../protocol/wait';
import type { Session } from '../session/session';

/** Resolves with the session's exit status, once everything before it has been sent. */
export function tail(
  session: Session,
  since: Params<typeof TAIL>['since'],
  link: Link,
  { emit, signal }: Request<typeof TAIL>,
): Promise<number | null> {
  return new Promise((resolve) => {
    const { log, events, recentEvents } = session;
    const queue = new TailQueue();
    // The offset that this tail has sent. A resumed tail starts as far back as the log still reaches.
    let offset = Math.min(Math.max(since?.offset ?? Infinity, log.start), log.end);
    let serial = Math.min(since?.serial ?? Infinity, recentEvents.lastSerial);

    const source: Source = {
      lane: 'output',
      pull() {
        const next = signal.aborted ? undefined : queue.take();
        if (next) emit(next);
        else if (session.ending) stop(session.ending.status);
        return next !== undefined;
      },
    };
    const queueOutputUpTo = (end: number) => {
      const bytes = new Uint8Array(log.between(offset, end));
      for (const piece of slices(bytes, FRAME_PAYLOAD_MAX / 2)) {
        const more = piece.byteOffset + piece.length < bytes.length;
        queue.push({ type: 'output', bytes: piece, offset: offset + piece.byteOffset, more });
      }
      offset += bytes.length;
    };
    // A chunk's events are recorded before the chunk is in the log, so each waits until the output before it is there.
    const catchUp = () => {
      for (const each of recentEvents.after(serial)) {
        if (each.offset > log.end) break;
        queueOutputUpTo(each.offset);
        queue.push({ type: 'event', event: each.event, serial: each.serial });
        serial = each.serial;
      }
      queueOutputUpTo(log.end);
      link.wake(source);
    };
    const stop = (status: number | null) => {
      events.off('output', catchUp).off('recorded', catchUp).off('exit', catchUp);
      resolve(status);
    };

    events.on('output', catchUp).on('recorded', catchUp).on('exit', catchUp);
    void untilAborted(signal).then(() => stop(null));
    emit({ type: 'attached', id: session.id, offset, serial });
    catchUp();
  });
}
