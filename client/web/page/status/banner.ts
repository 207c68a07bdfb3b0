// Chooses the one condition that the banner above the wall or the terminal states, and shows it.
import type { ClientState } from '../../../core/client';
import { HUB_SILENT_MS } from '../../limits';
import type { HostView } from '../../messages';
import { find, setText } from '../dom';
import type { SessionProblem } from '../open-session';
import type { Starting } from '../place';
import { statusOf } from './host-status';

interface Banner {
  text: string;
  warns?: boolean;
  action?: [label: string, run: () => void];
}

export interface PageStatus {
  hub: ClientState;
  hosts: HostView[];
  /** Undefined on the wall. */
  shown: { host: number; starting?: Starting; problem?: SessionProblem } | undefined;
}

export interface BannerActions {
  wall(): void;
  fit(): void;
  restart(): void;
  reopen(): void;
  /** Dials that host again, or shows its question. */
  reach(host: number): void;
}

function hubBanner(since: number): Banner {
  if (Date.now() - since < HUB_SILENT_MS) return { warns: true, text: 'Reconnecting to muxweb…' };
  return { warns: true, text: 'muxweb does not answer. If it has stopped, start it again and open its new URL.' };
}

function hostBanner(hosts: HostView[], index: number, actions: BannerActions): Banner | undefined {
  const host = hosts[index];
  const { problem, action } = (host && statusOf(host)) ?? {};
  if (!host || !problem) return undefined;
  if (host.state === 'reconnecting' && !host.question) return { warns: true, text: `Reconnecting to ${host.label}…` };
  return { warns: true, text: problem, action: action ? [action, () => actions.reach(index)] : undefined };
}

function sessionBanner({ kind, text }: SessionProblem, actions: BannerActions): Banner {
  const buttons: Record<typeof kind, Banner['action']> = {
    kept: ['Restart', actions.restart],
    gone: ['Back to the wall', actions.wall],
    failed: ['Try again', actions.reopen],
    size: ['Fit to this one', actions.fit],
    watched: undefined,
  };
  return { text, action: buttons[kind] };
}

function bannerFor({ hub, hosts, shown }: PageStatus, actions: BannerActions): Banner | undefined {
  if (hub.kind === 'reconnecting') return hubBanner(hub.since);
  if (!shown) return undefined;
  const { host, problem, starting } = shown;
  if (starting?.failure)
    return { warns: true, text: starting.failure.text, action: ['Try again', starting.failure.retry] };
  const ofSession = problem && sessionBanner(problem, actions);
  if (problem?.kind === 'kept' || problem?.kind === 'gone') return ofSession;
  const asking = hosts.findIndex(({ question }) => question);
  return (
    hostBanner(hosts, host, actions) ??
    hostBanner(hosts, asking, actions) ??
    (starting ? { text: `Starting a session on ${hosts[host]?.label}…` } : ofSession)
  );
}

export function showBanner(status: PageStatus, actions: BannerActions): void {
  const banner = bannerFor(status, actions);
  const [label = '', run = null] = banner?.action ?? [];
  Object.assign(find('#banner'), { hidden: !banner, className: banner?.warns ? 'warning' : '' });
  Object.assign(find('#banner-button'), { hidden: !run, onclick: run });
  setText(find('#banner-text'), banner?.text ?? '');
  setText(find('#banner-button'), label);
}
