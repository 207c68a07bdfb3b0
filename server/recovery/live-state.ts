// What the journal holds: the live half of the state that an upgrade hands over. The durable half, a session's screen
// and history, is on disk. A later version must read this, so fields are only ever added.
//
//     daemon              the daemon's own state
//     session ID          what never changes in a session, and its name
//     state ID            what does
//     input ID TOKEN      how far an attachment's input has been written to the pty, as a little-endian double
import * as v from 'valibot';
import { check, unpack } from '../../protocol/codec';
import { count } from '../../protocol/fields';
import { SavedDaemon } from '../handover/state';
import { FixedState, LiveState } from '../session/saved';

export const LiveDaemon = v.object({
  ...SavedDaemon.entries,
  /** How many daemons in a row have died within a moment of taking over. */
  crashes: count,
});
export type LiveDaemon = v.InferOutput<typeof LiveDaemon>;

export type LiveSession = FixedState & LiveState;

export const KEYS = {
  daemon: 'daemon',
  session: (id: string) => `session ${id}`,
  state: (id: string) => `state ${id}`,
  input: (id: string, token: string) => `input ${id} ${token}`,
};

export function encodeOffset(offset: number): Uint8Array {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeDoubleLE(offset);
  return bytes;
}

export class JournalContents {
  /** By session, and then by token. */
  private readonly inputs = new Map<string, Map<string, number>>();

  constructor(private readonly values: Map<string, Buffer>) {
    for (const [key, value] of values) {
      const [, id, token = ''] = /^input (\S+) (.*)$/s.exec(key) ?? [];
      if (id) this.inputs.set(id, (this.inputs.get(id) ?? new Map()).set(token, value.readDoubleLE()));
    }
  }

  daemon(): LiveDaemon {
    return this.read(KEYS.daemon, LiveDaemon);
  }

  /** Undefined for a session that has ended. Its clients are as if their links had just been lost. */
  session(id: string): LiveSession | undefined {
    if (!this.values.has(KEYS.state(id))) return undefined;
    const state = this.read(KEYS.state(id), LiveState);
    const seats = new Map(state.seats.map((seat) => [seat.token, seat]));
    for (const [token, input] of this.inputs.get(id) ?? []) {
      seats.set(token, { token, rank: 0, remote: false, ...seats.get(token), input });
    }
    const vacated = [...seats.values()].map((seat) => ({ ...seat, vacatedAt: seat.vacatedAt ?? Date.now() }));
    return { ...this.read(KEYS.session(id), FixedState), ...state, seats: vacated };
  }

  private read<Schema extends v.GenericSchema>(key: string, schema: Schema): v.InferOutput<Schema> {
    const what = `a journal entry "${key}"`;
    return check(schema, unpack(this.values.get(key) ?? Buffer.alloc(0), what), what);
  }
}
