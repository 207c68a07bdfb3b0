// Says what a daemon of another version cannot do.
import { Failure } from '../../protocol/failure';
import type { Feature, Hello } from '../../protocol/messages';
import { onTarget, type Target } from '../../protocol/target';

/** The features that frames carry, which a daemon without them skips in silence. A request gets its own refusal. */
const ABILITIES = {
  attach: 'show a session',
  screen: 'paint a tile',
  agent: 'forward an agent',
  ports: 'forward ports',
} satisfies Partial<Record<Feature, string>>;

export type Ability = keyof typeof ABILITIES;

/** Undefined where the daemon has the feature. */
export function lackOf(feature: Ability, { features }: Hello, target: Target): Failure | undefined {
  if (features.includes(feature)) return undefined;
  const where = onTarget(target);
  const message = `the daemon${where} cannot ${ABILITIES[feature]}; install this version there, and run \`muxd upgrade\``;
  return new Failure('unsupported', message);
}
