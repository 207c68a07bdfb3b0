// The status records of one session, and which of them speaks for the session.
//
// A program may report on several parts of its work, each under an id. A report replaces the record of its id. A record
// that is not `working` or `blocked` stays when its program has gone, and grows older in two steps:
//
//     current   --a shell's prompt-->   outlived   --the next command-->   past
//
// Scripts can read a record of any age. People are shown none that is past, since it says nothing of the new command.

import * as v from 'valibot';
import { built } from '../../../protocol/lazy-schema';
import { endsWithProgram, type ProgramStatus, ProgressBar, STATES, StatusRecord } from '../../../protocol/status';
import type { StatusChange } from '../../../terminal/scan/status';

/** OSC 7501 asks a terminal to keep at least this many. */
export const RECORDS_MAX = 64;

const AgedRecord = v.object({ ...built(StatusRecord).entries, age: v.picklist(['current', 'outlived', 'past']) });
export type AgedRecord = v.InferOutput<typeof AgedRecord>;

export const SavedRecords = v.object({ records: v.array(AgedRecord), bar: v.optional(ProgressBar) });
type SavedRecords = v.InferOutput<typeof SavedRecords>;

function byUrgency(a: AgedRecord, b: AgedRecord): number {
  return (
    Number(a.age === 'past') - Number(b.age === 'past') ||
    STATES.indexOf(a.state) - STATES.indexOf(b.state) ||
    Number(a.id !== '') - Number(b.id !== '')
  );
}

export class StatusRecords {
  bar: ProgressBar | undefined;
  /** The least recently reported comes first. */
  private readonly byId: Map<string, AgedRecord>;

  constructor({ records, bar }: SavedRecords = { records: [] }) {
    this.byId = new Map(records.map((record) => [record.id, record]));
    this.bar = bar;
  }

  get empty(): boolean {
    return this.byId.size === 0 && !this.bar;
  }

  save(): SavedRecords {
    return { records: [...this.byId.values()], bar: this.bar };
  }

  get(id: string): AgedRecord | undefined {
    return this.byId.get(id);
  }

  /** The most urgent comes first. Among equals, the record of the whole program does, and then the latest. */
  ranked(): AgedRecord[] {
    return [...this.byId.values()].reverse().sort(byUrgency);
  }

  /** The status of the session. A progress bar with no record to go with it counts as `working`. */
  status(): ProgramStatus | null {
    const [main] = this.ranked();
    const percent = this.bar?.percent ?? null;
    if (this.bar && main?.age !== 'current')
      return { state: 'working', kind: null, message: null, app: null, progress: percent };
    if (!main) return null;
    const { state, kind, message, progress } = main;
    return { state, kind, message, app: this.appOf(main.id), progress: progress ?? percent };
  }

  apply(change: StatusChange): void {
    const { byId } = this;
    if (change.type === 'record') this.put({ ...change.record, age: 'current' });
    else if (change.type === 'clear') this.clear(change.id);
    else this.bar = change.type === 'bar' ? change.bar : undefined;
    if (change.type === 'reset') byId.clear();
    if (change.type !== 'prompt') return;
    for (const record of byId.values()) {
      if (endsWithProgram(record)) byId.delete(record.id);
      else if (record.age === 'current') record.age = 'outlived';
    }
  }

  /** Returns whether any record has become past. */
  beginCommand(): boolean {
    const outlived = [...this.byId.values()].filter(({ age }) => age === 'outlived');
    for (const record of outlived) record.age = 'past';
    return outlived.length > 0;
  }

  /** A record without an app has that of the nearest record above it. */
  private appOf(id: string): string | null {
    return this.byId.get(id)?.app ?? (id ? this.appOf(id.slice(0, Math.max(id.lastIndexOf('/'), 0))) : null);
  }

  private clear(id: string): void {
    const below = id && `${id}/`;
    for (const each of this.byId.keys()) if (each === id || each.startsWith(below)) this.byId.delete(each);
  }

  /** Past the limit, the oldest record goes. One that is blocked, or is of the whole program, goes last. */
  private put(record: AgedRecord): void {
    const { byId } = this;
    byId.delete(record.id);
    byId.set(record.id, record);
    if (byId.size <= RECORDS_MAX) return;
    for (const { id, state } of byId.values()) if (id && state !== 'blocked') return void byId.delete(id);
    for (const id of byId.keys()) if (id) return void byId.delete(id);
  }
}
