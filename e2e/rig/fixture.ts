// Vitest's `test`, with a fresh world for each test that asks for one.
import { test as base } from 'vitest';
import { World } from './world';

export const test = base.extend<{ world: World }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern.
  world: async ({}, use) => {
    const world = new World();
    await use(world);
    await world.close();
  },
});
