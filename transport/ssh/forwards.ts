// Reads LocalForward, RemoteForward and DynamicForward from the report of `ssh -G`, where ssh has already expanded
// variables, tokens and service names.
import type { Endpoint } from '../../protocol/endpoint';
import { EVERY_ADDRESS, type Forward, formatEndpoint, LOOPBACK } from '../../protocol/forwarding';

/** A listener is `port`, `[host]:port` or a path, and a destination is one of the last two. A path may have spaces. */
const PAIR = /^(\d+|\[[^\]]*\]:\d+|.+?) (\[[^\]]*\]:\d+|\/.*|\S+)$/;

/** How ssh reports a RemoteForward that has no destination. */
const SOCKS = '[socks]:0';

function endpointOf(text: string, defaultHost: string): Endpoint {
  const [, host = defaultHost, port] = /^(?:\[([^\]]*)\]:)?(\d+)$/.exec(text) ?? [];
  return port === undefined ? { path: text } : { host: host || EVERY_ADDRESS, port: Number(port) };
}

function forwardOf(flag: Forward['flag'], listen: Endpoint, to?: Endpoint): Forward {
  const place = formatEndpoint(listen).replace(/^localhost:/, '');
  return { flag, spec: to ? `${place}:${formatEndpoint(to)}` : flag === 'R' ? `${place} (SOCKS)` : place, listen, to };
}

export function parseForwards(report: string): Forward[] {
  const values = (name: string) => Array.from(report.matchAll(RegExp(`^${name} (.*)$`, 'gm')), ([, text = '']) => text);
  const pairs = (name: string) =>
    values(name).flatMap((value) => {
      const [, listen, to] = PAIR.exec(value) ?? [];
      return listen && to ? { listen, to } : [];
    });
  const near = (text: string) => endpointOf(text, values('gatewayports')[0] === 'yes' ? EVERY_ADDRESS : LOOPBACK);
  const local = pairs('localforward');
  // ssh also lists each LocalForward that leads to a unix socket as a DynamicForward, which must not become a proxy.
  const dynamic = values('dynamicforward').filter((value) => !local.some(({ listen }) => listen === value));
  const permitted = values('permitremoteopen')[0]?.split(' ') ?? ['any'];
  return [
    ...local.map(({ listen, to }) => forwardOf('L', near(listen), endpointOf(to, LOOPBACK))),
    ...dynamic.map((listen) => forwardOf('D', near(listen))),
    ...pairs('remoteforward').map(({ listen, to }) =>
      to === SOCKS
        ? { ...forwardOf('R', endpointOf(listen, LOOPBACK)), permitted }
        : forwardOf('R', endpointOf(listen, LOOPBACK), endpointOf(to, LOOPBACK)),
    ),
  ];
}
