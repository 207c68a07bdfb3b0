// Makes property tests repeatable, with a way to run them longer or from another seed.

const DEFAULT_SEED = 20_240_229;

/** Parameters for `fc.assert`. `MUX_FUZZ_RUNS` replaces the number of runs, and `MUX_FUZZ_SEED` the seed. */
export function seeded(runs: number): { numRuns: number; seed: number } {
  const { MUX_FUZZ_RUNS, MUX_FUZZ_SEED } = process.env;
  return { numRuns: Number(MUX_FUZZ_RUNS || runs), seed: Number(MUX_FUZZ_SEED || DEFAULT_SEED) };
}
