// Offers, in a running client, to install mux on a host that lacks it or runs too old a daemon.
import { VERSION } from '../../machine/installation';
import { type Failure, hasCode, messageOf } from '../../protocol/failure';
import { stripControls } from '../../protocol/text';
import type { Destination } from '../core/route/destination';
import { askYesOrNo } from './overlays/questions';
import type { UiState } from './ui-state';

export interface InstallContext {
  readonly ui: UiState;
  readonly readOnly: boolean;
  notice(text: string): void;
  /** Gives the terminal back while the action runs, so that it can print and ssh can prompt. */
  lendTerminal<Value>(action: () => Promise<Value>): Promise<Value>;
}

/** False if the user has named a path for muxd, since an install would not put it there. */
export function installCures(failure: unknown, { target, muxd }: Destination): boolean {
  return target.kind === 'ssh' && (hasCode(failure, 'old_daemon') || (hasCode(failure, 'no_muxd') && !muxd));
}

/** Returns whether it has asked. `installed` is called once the install has succeeded. */
export function askToInstall(context: InstallContext, resolved: Destination, lack: Failure, installed: () => void) {
  const { target } = resolved;
  if (context.readOnly || target.kind !== 'ssh' || !installCures(lack, resolved)) return false;
  const install = async () => (await import('../hosts/install/send')).install(target);
  askYesOrNo(context.ui, `${stripControls(lack.summary)}. Install mux ${VERSION} there? (y/n)`, () =>
    context.lendTerminal(install).then(installed, (error) => context.notice(messageOf(error))),
  );
  return true;
}
