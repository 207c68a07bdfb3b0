// A client's attachment and a daemon's session over a simulated link: no sockets, no pty and no clock.
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { Attachments } from '../client/core/attachments';
import { toBytes, toText } from '../protocol/bytes';
import { Failure } from '../protocol/failure';
import { encodeOffset } from '../protocol/frame';
import { encodeInputHead } from '../protocol/input';
import { linkPair } from '../protocol/testing/pipes';
import { seeded } from '../protocol/testing/seeded';
import { fullGrant } from '../server/access/grant';
import { Peer } from '../server/peer';
import { Pty } from '../server/session/pty';
import { Session } from '../server/session/session';

vi.mock('../server/session/pty');

beforeAll(() => void vi.useFakeTimers());
afterAll(() => void vi.useRealTimers());

const SIZE = { cols: 80, rows: 24 };
const LOST = new Failure('lost', 'the simulation dropped it');
const LOG = { note() {}, fault: (_, error) => expect.unreachable(error) };

/** More would let the client fall so far behind that it rightly skips ahead. */
const PRINTED_MAX = 200_000;

/** `program` stands for what runs on the pty. */
function startSession() {
  const facts = { id: 'id', name: '0', command: [], tags: {}, createdAt: 0, history: 100 };
  const parts = { facts, size: SIZE, shell: { onInput() {} } };
  const session = new Session(parts, { emulation: { touch() {}, forget() {} }, log: LOG, changed() {} });
  session.setFrozen(false);
  const program = { read: '', print: Pty.mock.lastCall[1].data };
  session.pty.handle = { pid: 1, tty: 'tty' };
  session.pty.write = (bytes) => {
    program.read += toText(bytes);
  };
  return { session, program };
}

class Simulation {
  far = startSession();
  client = new Attachments(true, () => 0);
  /** The newest link is the last. The others are dead to the client, and the daemon does not know yet. */
  links = [];
  typed = '';
  printed = '';
  shown = '';
  snapshots = 0;
  attachment = this.client.add(
    { id: 'id', view: { kind: 'stream', ...SIZE } },
    {
      snapshot: () => this.snapshots++,
      output: (bytes) => {
        this.shown += toText(bytes);
      },
    },
  );

  type(size) {
    const text = `<${this.typed.length}>`.repeat(size);
    this.typed += text;
    this.attachment.type(toBytes(text));
  }

  print(size) {
    if (this.printed.length > PRINTED_MAX) return;
    const text = `${this.printed.length}\r\n`.repeat(size);
    this.printed += text;
    this.far.program.print(toBytes(text));
  }

  /** The client gives its link up, with whatever is on its way in either direction, and dials again. */
  redial() {
    const old = this.links.at(-1);
    if (old) old.aPipe.closed = true;
    this.client.disconnect(0);
    const pair = linkPair({ now: () => 0 });
    const sessions = { all: () => [this.far.session], kept: () => [this.far.session], serially: (action) => action() };
    new Peer(pair.b, {}, 'ws', fullGrant({}), sessions, LOG);
    this.links.push(pair);
    this.client.connect(pair.a);
  }

  /** As in the daemon, a link that is heard from replaces those before it. */
  toDaemon(count) {
    for (const { b } of this.links.splice(0, this.links.length - 1)) b.destroy(LOST);
    this.links[0].aPipe.deliver(count);
  }

  /** Bytes of a link that the client has given up still arrive, while the client sends them again. */
  late(count) {
    this.links.at(-2)?.aPipe.deliver(count);
  }

  toClient(count) {
    this.links.at(-1).bPipe.deliver(count);
  }

  /** Each end sends again some of what has already arrived. */
  repeat(count) {
    const { a, b } = this.links.at(-1);
    const tail = (text) => ({ offset: Math.max(text.length - count, 0), bytes: toBytes(text.slice(-count)) });
    const [input, output] = [tail(this.far.program.read), tail(this.shown)];
    a.sendRaw('input', this.attachment.id, encodeInputHead(input), input.bytes);
    b.sendRaw('output', this.attachment.id, encodeOffset(output.offset), output.bytes);
  }

  wait(ms) {
    vi.advanceTimersByTime(ms % 400);
  }

  settle() {
    this.toDaemon(0);
    for (let round = 0; round < 3; round++) {
      this.links[0].settle();
      this.wait(300);
    }
  }

  close() {
    for (const { b } of this.links) b.destroy(LOST);
    this.far.session.dispose();
  }
}

test('input and output each arrive once and in order, through drops, duplicates and delays', () => {
  const action = fc.constantFrom(
    'type',
    'print',
    'toDaemon',
    'toDaemon',
    'toClient',
    'toClient',
    'late',
    'repeat',
    'wait',
    'redial',
  );
  const amount = fc.oneof(fc.integer({ min: 1, max: 40 }), fc.integer({ min: 1, max: 6000 }));
  const property = fc.property(fc.array(fc.tuple(action, amount), { size: 'medium' }), (steps) => {
    const simulation = new Simulation();
    simulation.redial();
    simulation.settle();
    for (const [name, count] of steps) simulation[name](count);
    simulation.settle();
    const { far, typed, printed, shown, snapshots } = simulation;
    simulation.close();
    expect({ input: far.program.read === typed, output: shown === printed, snapshots }).toEqual({
      input: true,
      output: true,
      snapshots: 1,
    });
  });
  fc.assert(property, seeded(300));
});
