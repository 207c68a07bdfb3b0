// Makes property tests repeatable, with a way to run them longer or from another seed.

const DEFAULT_SEED = 20_240_229;

/** Parameters for `fc.assert`. `MUX_FUZZ_SCALE` multiplies the number of runs, and `MUX_FUZZ_SEED` replaces the seed. */
export function seeded(runs: number): { numRuns: number; seed: number } {
  const { MUX_FUZZ_SCALE, MUX_FUZZ_SEED } = process.env;
  return { numRuns: Math.ceil(runs * Number(MUX_FUZZ_SCALE || 1)), seed: Number(MUX_FUZZ_SEED || DEFAULT_SEED) };
}
