import { expect, test } from 'vitest';
import { ATTACHMENTS_MAX } from '../../../protocol/limits';
import { leaf, leavesOf, withSplit } from '../../../protocol/workspace/split-tree';
import { HostWorkspaces, UNANSWERED_MAX } from './host-workspaces';

const workspace = (id, ...trees) => ({
  ...{ id, name: `w${id}`, current: id * 10 },
  windows: trees.map((tree, at) => ({ id: id * 10 + at, tree, active: leavesOf(tree)[0], popups: [] })),
});

/** The daemon never answers an operation. */
function copy() {
  const notices = [];
  const client = { call: () => new Promise(() => {}) };
  const workspaces = new HostWorkspaces(client, { changed() {}, notice: (text) => notices.push(text) });
  const link = { handle: (handlers) => Object.assign(link, handlers) };
  const redial = () => workspaces.connect({ link });
  const hear = (changed, complete = true) => link.workspaces(0, { changed, gone: [], names: [], complete });
  redial();
  return { workspaces, notices, redial, hear, tilesWith: (id) => leavesOf(workspaces.placeOf(id).window.tree) };
}

test('a new tile is shown once, although the daemon describes its window before it names its session', () => {
  const { workspaces, hear, tilesWith } = copy();
  hear([workspace(1, leaf('a'))]);
  workspaces.change({ kind: 'split', session: 'a', axis: 'columns', added: '+1' });
  hear([workspace(1, withSplit(leaf('a'), 'a', 'columns', 'b'))]);
  expect(tilesWith('a')).toEqual(['a', '+1']);
  workspaces.attached('b', '+1');
  expect(tilesWith('a')).toEqual(['a', 'b']);
});

test('a workspace that ended during an outage goes once the new link has described all others', () => {
  const { workspaces, hear, redial } = copy();
  hear([workspace(1, leaf('a')), workspace(2, leaf('b'))]);
  redial();
  hear([workspace(1, leaf('a'))], false);
  expect(workspaces.all()).toHaveLength(2);
  hear([]);
  expect(workspaces.all()).toMatchObject([{ id: 1 }]);
});

test('so many operations wait for the daemon', () => {
  const { workspaces, notices } = copy();
  for (let count = 0; count < UNANSWERED_MAX; count++) workspaces.change({ kind: 'breakOut', session: 'a' });
  expect(notices).toEqual([]);
  workspaces.change({ kind: 'breakOut', session: 'a' });
  expect(notices).toEqual([expect.stringContaining('too many changes')]);
});

test('a daemon can describe no more sessions than a link can attach to', () => {
  const { hear } = copy();
  hear([workspace(1, ...Array.from({ length: ATTACHMENTS_MAX }, (_, at) => leaf(`s${at}`)))]);
  expect(() => hear([workspace(1000, leaf('more'))])).toThrow('too many sessions');
});
