// The steps of `mux open` at the client: ask the user, and forward the ports that the URL needs.
import type { OPEN_URL } from '../../../protocol/channels/laptop';
import { Failure, messageOf } from '../../../protocol/failure';
import { within } from '../../../protocol/wait';
import { readWebAddress, throughForward, type WebAddress } from '../web-address';
import type { LaptopContext, LaptopHost, LaptopRequest } from './context';
import { describeForwarded } from './host-ports';

/** A local session shares this machine's loopback, so its URLs need no ports. */
export function addressOn(host: LaptopHost, url: string): WebAddress {
  const address = readWebAddress(url);
  return host.target.kind === 'local' ? { ...address, page: undefined, callback: undefined } : address;
}

/** Names every port that accepting would take. */
export function describeAddress({ url, page, callback }: WebAddress): string {
  const ports = [...new Set([page?.port, callback?.port].filter(Boolean))];
  return ports.length > 0 ? `${url.host}, forwarding port ${ports.join(' and ')}` : url.host;
}

/** Closes the channel as soon as the request is queued, since some programs wait for their browser to return. */
export async function askToOpen(
  context: Pick<LaptopContext, 'askConsent'>,
  { host, label, channel }: LaptopRequest<typeof OPEN_URL>,
  address: WebAddress,
): Promise<boolean> {
  const text = `${label} asks to open ${describeAddress(address)}`;
  const answer = context.askConsent({ source: host, text, effect: 'opens it' });
  if ((await within(0, answer)) === 'full')
    throw new Failure('busy', 'the client has too many requests from this host', 'accept or dismiss those first');
  channel.close();
  return (await answer) === 'accepted';
}

/** Resolves with the URL that a browser on this machine should open. */
export async function forwardAddress(
  context: Pick<LaptopContext, 'notice'>,
  host: LaptopHost,
  { url, page, callback }: WebAddress,
): Promise<URL> {
  if (callback) {
    // The login would otherwise hand its code to whichever program has that port here.
    await (await host.openPorts()).forwardCallback(callback).catch((error) => {
      const summary = `did not open ${url.host}, whose login needs port ${callback.port} here: ${messageOf(error)}`;
      throw new Failure('port_taken', summary, 'free that port, and log in again');
    });
  }
  if (!page) return url;
  const near = await (await host.openPorts()).forwardPage(page);
  if (near !== page.port) context.notice(describeForwarded(host.label, page.port, near));
  return throughForward(url, near);
}
