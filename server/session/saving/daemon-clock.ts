// The clock that measures the age of ended sessions: the total time that daemons have run at this socket.
//
// The wall clock would not do. A machine may boot with its clock a year off, and no step of a clock may erase anything.

import { join } from 'node:path';
import * as v from 'valibot';
import { readJson, writePrivate } from '../../../machine/files';
import { ignoringErrors } from '../../../protocol/failure';
import { count } from '../../../protocol/fields';

const ClockFile = v.object({ format: v.literal(1), ms: count });

export class DaemonClock {
  private readonly path: string;
  /** The reading at which `performance.now` was 0. */
  private origin: number;

  constructor(folder: string) {
    this.path = join(folder, 'clock');
    this.origin = (readJson(this.path, ClockFile)?.ms ?? 0) - performance.now();
  }

  get now(): number {
    return Math.round(this.origin + performance.now());
  }

  /** Catches up with a reading in a saved record, which is ahead if a daemon stopped before it had stored its clock. */
  advanceTo(ms: number): void {
    this.origin += Math.max(ms - this.now, 0);
  }

  /** Ignores a failure, which only makes ended sessions seem younger. */
  store(): void {
    ignoringErrors(() =>
      writePrivate(this.path, `${JSON.stringify({ format: 1, ms: this.now })}\n`, { durable: false }),
    );
  }
}
