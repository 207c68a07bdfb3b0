// What to tell a user whose daemon is older than their client.
import type { Hello } from '../../protocol/messages';
import { onTarget, type Target } from '../../protocol/target';

export function isOlder(version: string, than: string): boolean {
  const [a = [], b = []] = [version, than].map((each) => each.split('.').map((part) => Number.parseInt(part, 10) || 0));
  const differing = b.findIndex((part, index) => part !== (a[index] ?? 0));
  return differing >= 0 && (a[differing] ?? 0) < (b[differing] ?? 0);
}

export function upgradeHint(daemon: Hello, version: string, target: Target): string | undefined {
  if (!isOlder(daemon.version, version)) return undefined;
  const where = onTarget(target);
  return daemon.features.includes('upgrade')
    ? `the daemon is ${daemon.version}, older than this ${version}; run \`muxd upgrade\`${where}`
    : `the daemon is ${daemon.version}, too old for \`muxd upgrade\`; when its work is done, run \`muxd stop\`${where}`;
}
