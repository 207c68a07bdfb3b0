import { expect, test } from 'vitest';
import { enclosingSessions } from './nesting';

const session = (id, ...places) => ({
  id,
  tty: `/dev/${id}`,
  clients: { attachments: places.map((place) => ({ place })) },
});

test('a place is enclosed by its session, by those that show it, and by no other', () => {
  const sessions = [
    session('a', { inside: ['b'] }),
    session('b', { inside: [], tty: '/dev/c' }),
    session('c', { inside: ['far'] }),
    session('apart', { inside: ['a'] }),
  ];
  expect([...enclosingSessions({ inside: ['a'] }, sessions)]).toEqual(['a', 'b', 'c', 'far']);
  expect([...enclosingSessions({ inside: [], tty: '/dev/elsewhere' }, sessions)]).toEqual([]);
});
