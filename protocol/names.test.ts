import { expect, test } from 'vitest';
import { checkSessionName, inRenamedWorkspace, toWorkspaceName } from './names';

test.each(['0', 'api/tests', 'a.b_c-D', 'работа', '日本語', 'हिन्दी', 'x'.repeat(64), '𠮷'.repeat(64)])(
  '%s is a name',
  (name) => {
    expect(checkSessionName(name)).toBe(name);
  },
);

test.each(['', 'a b', 'a/b/c', 'a/', '/a', 'a#b', 'a\n', '\x1b', '🙂', 'x'.repeat(65)])('%j is no name', (name) => {
  expect(() => checkSessionName(name)).toThrow('is not a session name');
});

test('a renamed workspace renames only the sessions that mention it', () => {
  const renamed = ['api', 'api/tests', 'apis', 'coder'].map((name) => inRenamedWorkspace(name, 'api', 'core'));
  expect(renamed).toEqual(['core', 'core/tests', 'apis', 'coder']);
});

test("any roster's name gives a workspace name", () => {
  expect(['night fleet/2', '🙂', 'x'.repeat(70)].map(toWorkspaceName)).toEqual(['night-fleet-2', '-', 'x'.repeat(64)]);
});
