// How `mux TARGET` dials its daemon. This file is small, so that an ssh login can run while the client is still loading.
import { isatty } from 'node:tty';
import { loadSettings } from '../../machine/settings';
import type { Forward } from '../../protocol/forwarding';
import { stripControls } from '../../protocol/text';
import { type Destination, resolveDestination } from '../core/route/destination';
import type { EarlyLogin } from '../core/route/dial';

export interface AttachChoices {
  destination: Destination;
  session?: string;
  /** `restored` is for `mux attach`, and `always` for `mux new`. */
  create?: 'restored' | 'always';
  command?: string[];
  cwd?: string;
  /** Undefined leaves it to the settings. */
  agent?: boolean;
  readOnly: boolean;
  forwards: Forward[];
}

export function firstDialOptions({ readOnly, create }: AttachChoices) {
  return {
    start: !readOnly && (create !== 'restored' || 'saved'),
    readOnly,
    keepBind: !readOnly,
    redial: 'lost',
    firstPrompts: 'terminal',
    onSshMessage: (line: string) => process.stderr.write(`${stripControls(line)}\n`),
  } as const;
}

/** Undefined where there is no login, and where a direct link must be made before the attach. */
export async function beginFirstLogin(choices: AttachChoices): Promise<EarlyLogin | undefined> {
  const { target } = choices.destination;
  if (target.kind !== 'ssh' || !isatty(0) || !isatty(1)) return undefined;
  const resolved = resolveDestination(choices.destination, await loadSettings());
  if (resolved.transport === 'wss' || resolved.transport === 'quic') return undefined;
  const { freshReport } = await import('../../transport/ssh/config');
  const { cachedSettings, cacheSettings } = await import('../../transport/ssh/settings-cache');
  const cached = cachedSettings(target);
  // The login shares this run of `ssh -G`. Without cached settings it waits for that, and its code loads meanwhile.
  const asked = cached ? undefined : freshReport(target);
  const { beginLogin } = await import('../core/route/ssh-login');
  const login = await beginLogin(target, { ...resolved, ...firstDialOptions(choices) }, cached);
  void (asked ?? freshReport(target)).then((report) => cacheSettings(target, report));
  return login;
}
