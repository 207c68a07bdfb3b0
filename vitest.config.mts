import { configDefaults, defineConfig } from 'vitest/config';

/** These build earlier revisions, which takes the git history. `npm run test:mixed` runs them. */
const MIXED = 'e2e/mixed/**/*.test.ts';

export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === 'mixed' ? MIXED : '**/*.test.ts'],
    exclude: [...configDefaults.exclude, ...(mode === 'mixed' ? [] : [MIXED])],
    // End-to-end tests start real daemons, shells and sshds, so they are slow on a busy machine. A long fuzz has no limit.
    testTimeout: mode === 'fuzz' ? 0 : 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
  },
}));
