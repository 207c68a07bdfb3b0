import { expect, test } from 'vitest';
import { ResumeStates } from './resume';

test('a scrollback position that was restored is not saved again once the terminal has caught up', () => {
  const restored = new ResumeStates([{ token: 't', rank: 1, input: 0, remote: true, rows: 30, pulledTo: 100.5 }]);
  const positionAfterUpgrade = () => new ResumeStates(restored.save()).take({ token: 't' }).scrollback.position(9500);
  expect(positionAfterUpgrade()).toBe(100.5);
  restored.take({ token: 't' }).scrollback.synced({ resizeStamp: 0, size: { rows: 30 } });
  expect(positionAfterUpgrade()).toBe(9500);
});
