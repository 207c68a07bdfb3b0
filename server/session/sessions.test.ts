import { expect, test, vi } from 'vitest';
import { makeSession } from '../testing/daemon';
import { Sessions } from './sessions';

vi.mock('./pty');

function registryOf(...pairs) {
  const sessions = new Sessions();
  for (const [id, name] of pairs) sessions.add(makeSession({ facts: { id, name } }), { isNew: true });
  return sessions;
}

test('a session is found by its id or its name, however the accents were typed', () => {
  const sessions = registryOf(['1a', 'café']);
  expect(['1a', 'cafe\u0301', 'other'].map((word) => sessions.lookUp(word)?.id)).toEqual(['1a', '1a', undefined]);
});

test("a word that is one session's id and another's name is refused", () => {
  expect(() => registryOf(['1a', 'first'], ['2b', '1a']).find('1a')).toThrow("one session's id and another's name");
});

test('a rename frees the old name, and a taken name changes nothing', () => {
  const sessions = registryOf(['1a', 'first'], ['2b', 'second']);
  sessions.rename(sessions.find('first'), 'third');
  expect(() => sessions.rename(sessions.find('third'), 'second')).toThrow('already');
  expect(['first', 'second', 'third'].map((name) => sessions.lookUp(name)?.id)).toEqual([undefined, '2b', '1a']);
});
