import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  test: {
    include: ['**/*.test.ts'],
    // End-to-end tests start real daemons, shells and sshds, so they are slow on a busy machine. A long fuzz has no limit.
    testTimeout: mode === 'fuzz' ? 0 : 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
  },
}));
