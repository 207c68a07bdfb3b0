// The parts of a daemon that decide about saving and erasing, joined as daemon.ts joins them, around sessions that have no
// program. A test that uses this must mock server/session/pty.
import { expect } from 'vitest';
import { toBytes } from '../../protocol/bytes';
import { Lifecycle } from '../lifecycle';
import { Endings } from '../session/endings';
import { EmulatorScheduler } from '../session/output/emulator-scheduler';
import { LastKeystroke } from '../session/output/read-pacer';
import { Pty } from '../session/pty';
import { planRestore } from '../session/saving/restore';
import { Saves } from '../session/saving/saves';
import { Session } from '../session/session';
import { Sessions } from '../session/sessions';

export const SIZE = { cols: 80, rows: 5 };

const LOG = { note() {}, fault: (_, error) => expect.unreachable(error) };

/** `print` is what the session's program would do. */
export function makeSession(init, lifecycle = new Lifecycle(() => ({ permanent: true }))) {
  const facts = {
    name: init.facts.id,
    command: ['job'],
    tags: {},
    createdAt: Date.now(),
    history: 1000,
    ...init.facts,
  };
  const scheduler = new EmulatorScheduler((action) => action());
  const deps = { lifecycle, scheduler, lastKeystroke: new LastKeystroke(), log: LOG };
  const session = new Session({ size: SIZE, cwd: '/', ...init, facts }, undefined, deps);
  Object.assign(session.pty, { handle: { pid: 0, tty: '' }, queued: 0, taken: 0 });
  const { data } = Pty.mock.lastCall[1];
  return Object.assign(session, {
    type: (text) => session.write(toBytes(text)),
    printLine: (text) => data(toBytes(`${text}\r\n`)),
  });
}

export class TestDaemon {
  lifecycle = new Lifecycle(() => ({ permanent: true }));
  sessions = new Sessions();

  constructor(saved?) {
    this.saves = new Saves('/test.sock', this.lifecycle, LOG, saved);
    this.endings = new Endings(this.sessions, this.saves, this.lifecycle, LOG);
    this.sessions.events.on('added', (session, arrival) => this.saves.track(session, arrival));
  }

  add(init, isNew = true) {
    const session = makeSession(init, this.lifecycle);
    this.sessions.add(session, { isNew, onDisk: false });
    return session;
  }

  async restore(record, id) {
    const { name, earlier } = await planRestore(this.saves.ended, record, {});
    return this.add({
      facts: { id, name, restoredFrom: record.id, keepsEarlier: earlier.locked },
      model: earlier.model,
    });
  }
}

export function textOf(model) {
  const steps = model.readLines({ ansi: false, from: model.history().first });
  for (;;) {
    const { done, value } = steps.next();
    if (done) return value.lines.filter(Boolean);
  }
}
