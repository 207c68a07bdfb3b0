// A client's attachment and a daemon's session over a simulated link: no sockets, no pty and no clock.

import { inflateRawSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { Attachments } from '../../client/core/attachment/attachments';
import { toBytes, toText } from '../../protocol/bytes';
import { Failure } from '../../protocol/failure';
import { sameSize } from '../../protocol/fields';
import { encodeInputHead } from '../../protocol/input';
import { encodeOutputHead } from '../../protocol/output';
import { linkPair } from '../../protocol/testing/pipes';
import { seeded } from '../../protocol/testing/seeded';
import { fullGrant } from '../../server/access/grant';
import { Lifecycle } from '../../server/lifecycle';
import { Peer } from '../../server/link/peer';
import { EmulatorScheduler } from '../../server/session/output/emulator-scheduler';
import { LastKeystroke } from '../../server/session/output/read-pacer';
import { Pty } from '../../server/session/pty';
import { Session } from '../../server/session/session';
import { wholeRow } from '../../terminal/paint/frame';
import { TerminalWriter } from '../../terminal/paint/writer';
import { createModel, linesOf } from '../../terminal/testing/models';

vi.mock('../../server/session/pty');

beforeAll(() => void vi.useFakeTimers());
afterAll(() => void vi.useRealTimers());

const SIZE = { cols: 80, rows: 24 };
const HISTORY = 20_000;
const LOST = new Failure('lost', 'the simulation dropped it');
const LOG = { note() {}, fault: (_, error) => expect.unreachable(error) };

/** `program` stands for what runs on the pty. */
function startSession() {
  const facts = { id: 'id', name: '0', command: [], tags: {}, createdAt: 0, history: HISTORY };
  const scheduler = new EmulatorScheduler((action) => action());
  const deps = { lifecycle: new Lifecycle(), scheduler, lastKeystroke: new LastKeystroke(), log: LOG };
  const session = new Session({ facts, size: SIZE }, undefined, deps);
  const program = { read: '', print: Pty.mock.lastCall[1].data };
  session.pty.handle = { pid: 1, tty: 'tty' };
  session.pty.write = (bytes) => {
    program.read += toText(bytes);
  };
  return { session, program };
}

/** A client, and its links to the session's daemon. */
class SimulatedClient {
  attachments = new Attachments({ clientId: String(Math.random()), inflate: inflateRawSync });
  /** The newest link is the last. The others are dead to the client, and the daemon does not know yet. */
  links = [];
  typed = '';

  constructor(far, transport, size, events) {
    Object.assign(this, { far, transport });
    this.attachment = this.attachments.add({ id: 'id', view: { kind: 'stream', ...size } }, events);
    this.redial();
  }

  type(size) {
    const text = `<${this.typed.length}>`.repeat(size);
    this.typed += text;
    this.attachment.type(toBytes(text));
  }

  /** The client gives its link up, with whatever is on its way in either direction, and dials again. */
  redial() {
    const old = this.links.at(-1);
    if (old) old.aPipe.closed = true;
    this.attachments.disconnect(Infinity);
    const pair = linkPair();
    const all = () => [this.far.session];
    const services = {
      sessions: { all },
      endings: { inMemory: all, keepingLingering: (action) => action() },
      log: LOG,
    };
    new Peer(pair.b, {}, this.transport, fullGrant({}), services);
    this.links.push(pair);
    this.attachments.connect({ link: pair.a, daemon: {} });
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

const LINK_ACTIONS = ['type', 'print', 'toDaemon', 'toDaemon', 'toClient', 'toClient', 'late', 'wait', 'redial'];

function stepsOf(...actions) {
  const amount = fc.oneof(fc.integer({ min: 1, max: 40 }), fc.integer({ min: 1, max: 6000 }));
  return fc.array(fc.tuple(fc.constantFrom(...LINK_ACTIONS, ...actions), amount), { size: 'medium' });
}

/** Each step is one of `actions`, or else a method of the client. */
function play(client, steps, actions) {
  client.settle();
  for (const [name, count] of steps) (actions[name] ?? client[name]).call(client, count);
}

test('input and output each arrive once and in order, through drops, duplicates and delays', () => {
  const property = fc.property(stepsOf('repeat'), (steps) => {
    const far = startSession();
    let [printed, shown, snapshots] = ['', '', 0];
    const client = new SimulatedClient(far, 'ws', SIZE, {
      snapshot: () => snapshots++,
      output: (bytes) => {
        shown += toText(bytes);
      },
    });
    play(client, steps, {
      print(size) {
        // More would let the client fall so far behind that it rightly skips ahead.
        if (printed.length > 200_000) return;
        const text = `${printed.length}\r\n`.repeat(size);
        printed += text;
        far.program.print(toBytes(text));
      },
      /** Each end sends again some of what has already arrived. */
      repeat(count) {
        const { a, b } = client.links.at(-1);
        const tail = (text) => ({ offset: Math.max(text.length - count, 0), bytes: toBytes(text.slice(-count)) });
        const [input, output] = [tail(far.program.read), tail(shown)];
        a.sendRaw('input', client.attachment.id, encodeInputHead(input), input.bytes);
        b.sendRaw('output', client.attachment.id, encodeOutputHead({ offset: output.offset }), output.bytes);
      },
    });
    client.settle();
    client.close();
    expect({ input: far.program.read === client.typed, output: shown === printed, snapshots }).toEqual({
      input: true,
      output: true,
      snapshots: 1,
    });
  });
  fc.assert(property, seeded(300));
});

/** A client that draws on an emulated terminal as `mux` does, with a log so short that it often falls off it. */
function withTerminal(transport) {
  const far = startSession();
  far.session.log.limit = 8192;
  const terminal = createModel({ ...SIZE, history: HISTORY });
  const writer = new TerminalWriter((output) => terminal.print(output));
  const seen = { skips: 0, screens: 0, crops: 0 };
  let [lines, kind, wasStreaming] = [0, 'stream', false];
  const client = new SimulatedClient(far, transport, SIZE, {
    snapshot(bytes) {
      if (wasStreaming) seen.skips++;
      wasStreaming = true;
      writer.snapshot(bytes, terminal.size);
    },
    output: (bytes) => writer.output(bytes),
    screen({ lines, cursor, modes, size }) {
      const frame = {
        size: terminal.size,
        rows: lines.map((line) => wholeRow(line, terminal.size.cols)),
        cursor,
        modes,
        title: '',
      };
      const fits = sameSize(size, terminal.size);
      seen[fits ? 'screens' : 'crops']++;
      wasStreaming = false;
      writer.paint(frame, fits ? frame : undefined);
    },
  });
  const setView = (next, active = false) => {
    wasStreaming &&= next === kind;
    kind = next;
    client.attachment.setView({ kind, ...terminal.size }, { active });
  };
  const actions = {
    print(count) {
      // A line at a time, as a pty would deliver it. The padding takes room in the log and none in the history.
      for (let left = count % 150; left > 0; left--)
        far.program.print(toBytes(`${'\x1b[m'.repeat(30)}n${++lines}.\r\n`));
    },
    view: (count) => setView(['stream', 'screen', 'tile', 'none'][count % 4]),
    /** Output that is on its way during a resize lands at another size than in the session, as on any terminal. */
    resize(count) {
      client.settle();
      terminal.resize({ cols: 20 + (count % 70), rows: 3 + (count % 31) });
      setView(kind, true);
    },
    /** Another client attaches at its own size, and leaves its link open. */
    visit: (count) => new SimulatedClient(far, 'unix', { cols: 20 + (count % 70), rows: 10 }, {}).settle(),
  };
  const finish = () => {
    client.settle();
    setView('stream', true);
    client.settle();
  };
  const numbered = () => terminal.rowsOf().filter(Boolean);
  const expected = () => Array.from({ length: lines }, (_, index) => `n${index + 1}.`);
  return { far, client, terminal, seen, actions, finish, numbered, expected };
}

/** A property about skips or crops proves nothing unless a fair share of its runs had one. */
function expectOften(runs, ...counters) {
  for (const counter of counters)
    expect(runs.filter((seen) => seen[counter] > 0).length, counter).toBeGreaterThan(runs.length / 10);
}

test('through skips and changes of view, the scrollback gets each line once', () => {
  const runs = [];
  const property = fc.property(stepsOf('print', 'print', 'view'), (steps) => {
    const { client, seen, actions, finish, numbered, expected } = withTerminal('unix');
    play(client, steps, actions);
    finish();
    client.close();
    expect(numbered()).toEqual(expected());
    runs.push(seen);
  });
  fc.assert(property, seeded(100));
  expectOften(runs, 'skips', 'screens');
});

test("through resizes, other clients' sizes and skips, the terminal ends with the session's size and screen", () => {
  const runs = [];
  const property = fc.property(stepsOf('print', 'print', 'view', 'resize', 'resize', 'visit'), (steps) => {
    const { far, client, terminal, seen, actions, finish, expected } = withTerminal('ws');
    play(client, steps, actions);
    finish();
    const { model } = far.session;
    const screenOf = (each) => linesOf(each, { history: false, ansi: true });
    expect([terminal.size, screenOf(terminal)]).toEqual([model.size, screenOf(model)]);
    expect(linesOf(model, { history: true, ansi: false }).lines.filter(Boolean)).toEqual(expected());
    expect(far.program.read).toBe(client.typed);
    client.close();
    runs.push(seen);
  });
  fc.assert(property, seeded(100));
  expectOften(runs, 'skips', 'screens', 'crops');
});
