// The daemon's workspaces and two clients' copies of them, under any series of events.
import fc from 'fast-check';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { seeded } from '../../protocol/testing/seeded';
import { LAYOUTS } from '../../protocol/workspace/split-layouts';
import { AXES, leavesOf } from '../../protocol/workspace/split-tree';
import { membersOf, sessionsOf, Workspace } from '../../protocol/workspace/workspace';
import { WorkspaceSet } from '../../protocol/workspace/workspace-set';
import { Workspaces } from './workspaces';

const NAMES = ['api', 'web', 'docs'];
const OPERATIONS = ['split', 'swap', 'layout', 'breakOut', 'join', 'move', 'moveBorder'];
const DAEMON_EVENTS = ['create', 'create', 'create', 'end', 'erase', 'restore', 'focus', 'upgrade'];

const step = fc.record({
  kind: fc.constantFrom(...DAEMON_EVENTS, ...OPERATIONS, 'deliver', 'deliver', 'deliver', 'redeliver'),
  client: fc.nat(1),
  picks: fc.tuple(fc.nat(99), fc.nat(99), fc.nat(99)),
});

function operationOf(kind, ids, [a, b, c]) {
  const [session, other] = [ids[a % ids.length], ids[b % ids.length]];
  const rest = { axis: AXES[c % 2], layout: LAYOUTS[c % LAYOUTS.length], position: c, size: { cols: 200, rows: 90 } };
  return { kind, session, other, added: other, workspace: NAMES[b % NAMES.length], wholeWindow: c % 2 === 0, ...rest };
}

class Model {
  running = new Map();
  ended = new Set();
  /** Each client's operations, which reach the daemon in order but at any later time. */
  queues = [[], []];
  goneIds = new Set();
  serial = 0;
  workspaces = new Workspaces(this.running);

  start(facts, placement) {
    const member = { setPlace: (place) => Object.assign(member, { place }) };
    this.running.set(facts.id, member);
    this.workspaces.add(facts, placement);
  }

  take({ kind, client, picks }) {
    const { running, ended, workspaces } = this;
    const [a, b, c] = picks;
    const ids = [...running.keys()];
    const [session, kept] = [ids[a % ids.length], [...ended][a % ended.size]];
    const facts = { id: `s${this.serial++}`, name: `${NAMES[b % NAMES.length]}/x` };
    if (kind === 'create') {
      const placement = { kind: ['window', 'split', 'popup', undefined][c % 4], session, axis: AXES[b % 2] };
      this.start(facts, session && placement.kind ? placement : undefined);
    } else if (kind === 'restore' && ended.delete(kept)) this.start({ ...facts, restoredFrom: kept });
    else if (kind === 'erase' && ended.delete(kept)) workspaces.remove([kept]);
    else if (kind === 'end' && running.delete(session)) workspaces.refresh(ended.add(session) && session);
    else if (kind === 'focus') workspaces.focus(session);
    else if (kind === 'upgrade') this.upgrade();
    else if (kind.endsWith('deliver')) this.deliver(client, kind === 'redeliver');
    else if (OPERATIONS.includes(kind) && session) this.queues[client].push(operationOf(kind, ids, picks));
  }

  upgrade() {
    const before = this.workspaces.running.all();
    this.workspaces = new Workspaces(this.running, structuredClone(this.workspaces.save()));
    for (const id of this.running.keys()) this.workspaces.add({ id, name: 'other' });
    expect(this.workspaces.running.all()).toEqual(before);
  }

  /** The client has shown the operation's effect on its copy, and the daemon must come to the same arrangement. */
  deliver(client, twice) {
    const operation = this.queues[client].shift();
    if (!operation) return;
    const { running } = this.workspaces;
    const copy = new WorkspaceSet({ workspace: 1e6, window: 1e6 });
    for (const workspace of running.all()) copy.put(workspace);
    const allRun = [operation.session, operation.other].every((id) => this.running.has(id));
    copy.apply(operation);
    for (let count = twice ? 2 : 1; count > 0; count--) this.workspaces.apply(operation);
    const tiles = (set) =>
      set.all().flatMap(({ name, windows }) => windows.map((each) => `${name} ${membersOf(each)}`));
    if (allRun) expect(tiles(running).sort()).toEqual(tiles(copy).sort());
  }

  check() {
    const { stored, running } = this.workspaces;
    const placed = (set) => set.all().flatMap(sessionsOf).sort();
    expect(placed(running)).toEqual([...this.running.keys()].sort());
    expect(placed(stored)).toEqual([...this.running.keys(), ...this.ended].sort());
    for (const set of [stored, running]) {
      const all = set.all();
      expect(new Set(all.map(({ name }) => name)).size).toBe(all.length);
      for (const workspace of all) {
        expect(v.is(Workspace, workspace) && workspace.windows.some(({ id }) => id === workspace.current)).toBe(true);
        for (const { tree, active } of workspace.windows) expect(leavesOf(tree)).toContain(active);
      }
    }
    for (const [id, { place }] of this.running) {
      const { workspace, window } = running.placeOf(id);
      expect(place).toMatchObject({ workspace: workspace.name, window: workspace.windows.indexOf(window) + 1 });
    }
    const ids = stored.all().flatMap(({ id, windows }) => [`$${id}`, ...windows.map((window) => `@${window.id}`)]);
    expect(new Set(ids).size).toBe(ids.length);
    expect(ids.filter((id) => this.goneIds.has(id))).toEqual([]);
    for (const id of this.ids ?? []) if (!ids.includes(id)) this.goneIds.add(id);
    this.ids = ids;
  }
}

test('every session has one place, no id returns, and a client foresees what the daemon does', () => {
  const property = fc.property(fc.array(step, { minLength: 30, maxLength: 70 }), (steps) => {
    const model = new Model();
    for (const each of steps) {
      model.take(each);
      model.check();
    }
  });
  fc.assert(property, seeded(120));
});
