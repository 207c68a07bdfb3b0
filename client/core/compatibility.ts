// Words the warnings about a daemon that is older than its client.
import { Failure } from '../../protocol/failure';
import type { Feature, Hello } from '../../protocol/messages';
import { onTarget, type Target, targetWords } from '../../protocol/target';

/** Features that use frames, which an older daemon skips silently. An unknown request gets a refusal anyway. */
const ABILITIES = {
  attach: 'show a session',
  screen: 'paint a tile',
  agent: 'forward an agent',
  ports: 'forward ports',
  splits: 'keep a split',
} satisfies Partial<Record<Feature, string>>;

export type Ability = keyof typeof ABILITIES;

function upgradeAdvice(target: Target): string {
  if (target.kind === 'ssh') return `run \`mux install ${targetWords(target)}\`, and then \`muxd upgrade\``;
  return `${target.kind === 'local' ? '' : 'install this version there, and '}run \`muxd upgrade\``;
}

/** Undefined where the daemon has the feature. */
export function missingFeature(feature: Ability, { features }: Hello, target: Target): Failure | undefined {
  if (features.includes(feature)) return undefined;
  const where = onTarget(target);
  return new Failure('unsupported', `the daemon${where} cannot ${ABILITIES[feature]}`, upgradeAdvice(target));
}

export function isOlder(version: string, than: string): boolean {
  const [a = [], b = []] = [version, than].map((each) => each.split('.').map((part) => Number.parseInt(part, 10) || 0));
  const differing = b.findIndex((part, index) => part !== (a[index] ?? 0));
  return differing >= 0 && (a[differing] ?? 0) < (b[differing] ?? 0);
}

export function upgradeHint(daemon: Hello, version: string, target: Target): Failure | undefined {
  if (!isOlder(daemon.version, version)) return undefined;
  const [age, advice] = daemon.features.includes('upgrade')
    ? [`older than this ${version}`, upgradeAdvice(target)]
    : ['too old for `muxd upgrade`', 'when its work is done, run `muxd stop`'];
  return new Failure('unsupported', `the daemon${onTarget(target)} is ${daemon.version}, ${age}`, advice);
}
