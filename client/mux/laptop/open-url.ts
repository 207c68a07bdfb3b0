// `mux open`, as `mux` gets it: asks the user unless the host is trusted, and opens the URL in this machine's browser.
import { hostDefaults, type Settings } from '../../../machine/settings';
import type { OPEN_URL } from '../../../protocol/channels/laptop';
import { messageOf } from '../../../protocol/failure';
import type { LaptopContext, LaptopHost, LaptopRequest } from '../../core/laptop/context';
import { addressOn, askToOpen, describeAddress, forwardAddress } from '../../core/laptop/open-url';
import { openInBrowser } from './browser';

/** With `open: always`, a host that opens more than this many URLs within this time is asked about after all. */
export const UNASKED = { max: 10, withinMs: 60_000 };

const openedAt = new WeakMap<LaptopHost, number[]>();

function opensUnasked(settings: Settings, host: LaptopHost): boolean {
  if (hostDefaults(settings, host.target).open !== 'always') return false;
  const recent = (openedAt.get(host) ?? []).filter((at) => Date.now() - at < UNASKED.withinMs);
  if (recent.length >= UNASKED.max) return false;
  openedAt.set(host, [...recent, Date.now()]);
  return true;
}

export async function answerOpenUrl(
  context: LaptopContext & { readonly settings: Settings },
  request: LaptopRequest<typeof OPEN_URL>,
): Promise<void> {
  const { host, label, params, channel } = request;
  const address = addressOn(host, params.url);
  if (opensUnasked(context.settings, host)) {
    channel.close();
    context.notice(`${label} opens ${describeAddress(address)}`);
  } else if (!(await askToOpen(context, request, address))) {
    return;
  }
  await forwardAddress(context, host, address)
    .then(openInBrowser)
    .catch((error) => context.notice(messageOf(error)));
}
