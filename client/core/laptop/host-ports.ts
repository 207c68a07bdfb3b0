// The forwards of one host: the configured ones, the remembered ones, and those that a request needs.

import type { Settings } from '../../../machine/settings';
import { Failure } from '../../../protocol/failure';
import { type Forward, formatEndpoint, LOOPBACK } from '../../../protocol/forwarding';
import { formatTarget } from '../../../protocol/target';
import type { Client } from '../client';
import { configuredForwards } from '../ports/configured';
import { portAt, sameListener } from '../ports/endpoints';
import { PortMemory } from '../ports/memory';
import { Ports } from '../ports/ports';
import { type Destination, daemonKey } from '../route/destination';
import type { FarPort } from '../web-address';

/** How long a login's callback stays forwarded: time to type a password and find a second factor. */
export const CALLBACK_MS = 5 * 60_000;

/** Forwards that URLs of one host have caused. The oldest is removed for a new one. */
export const URL_FORWARDS_MAX = 16;

/** In place of a taken port, these are tried, so that 3000 becomes 23000. They are below the system's own range. */
const SUBSTITUTES = { from: 20_000, span: 10_000, tries: 8 };

export class HostPorts {
  readonly forwards: Ports;
  readonly memory: PortMemory;
  /** The forwards of URLs, oldest first. A callback's has the timer that ends it. */
  private readonly forUrls = new Map<Forward, NodeJS.Timeout | undefined>();

  constructor(
    private readonly client: Client,
    private readonly destination: Destination,
    notice: (text: string) => void,
  ) {
    this.forwards = client.use(new Ports(formatTarget(destination.target), notice));
    this.memory = new PortMemory(daemonKey(destination), notice);
  }

  /** Of two forwards with one listener, a flag's wins, then a remembered one, then the settings', then the ssh config's. */
  async addStanding(settings: Settings): Promise<void> {
    this.forwards.addMissing(this.memory.forwards());
    this.forwards.addMissing(await configuredForwards(settings, this.destination.target));
  }

  /** The port on this machine's loopback that already leads there, if any does. */
  nearPort(far: FarPort): number | undefined {
    return portAt(LOOPBACK, this.leadingTo(far)[0]?.listen);
  }

  /** Forwards a port that was offered, also at later attaches. Resolves to its number here. */
  async forwardOffered(far: FarPort): Promise<number> {
    const forward = await this.reach(far, LOOPBACK, true);
    this.endUrlTerm(forward);
    this.memory.remember(forward);
    return portAt(LOOPBACK, forward.listen) ?? far.port;
  }

  /** Forwards the port of a URL, for as long as this client runs. Resolves to its number here. */
  async forwardPage(far: FarPort): Promise<number> {
    const known = this.leadingTo(far);
    const forward = await this.reach(far, LOOPBACK, true);
    if (!known.includes(forward) || this.forUrls.has(forward)) this.holdForUrl(forward);
    return portAt(LOOPBACK, forward.listen) ?? far.port;
  }

  /** Forwards a login's callback at its own address and number, since the login's server will send the browser there. */
  async forwardCallback(far: FarPort): Promise<void> {
    const known = this.leadingTo(far);
    const forward = await this.reach(far, portAt(LOOPBACK, far) ? LOOPBACK : far.host, false);
    if (!known.includes(forward) || this.forUrls.get(forward)) this.holdForUrl(forward, CALLBACK_MS);
  }

  private leadingTo({ host, port }: FarPort): Forward[] {
    const working = this.forwards.list().filter(({ state }) => state !== 'failed');
    return working.flatMap(({ forward }) => (forward.flag === 'L' && portAt(host, forward.to) === port ? forward : []));
  }

  /** Finds or adds a forward. A port that another program has here is never used. */
  private async reach(far: FarPort, nearHost: string, anyPort: boolean): Promise<Forward> {
    await this.client.live();
    const { from, span, tries } = SUBSTITUTES;
    const substitutes = Array.from({ length: anyPort ? tries : 0 }, (_, n) => from + ((far.port + n) % span));
    const fits = (port: number | undefined) => port === far.port || (anyPort && port !== undefined);
    const known = this.leadingTo(far).find(({ listen }) => fits(portAt(nearHost, listen)));
    if (known) return known;
    let firstProblem: string | undefined;
    const to = portAt(LOOPBACK, far) ? { host: LOOPBACK, port: far.port } : far;
    for (const port of [far.port, ...substitutes]) {
      const spec = port === far.port && to.host === LOOPBACK ? `${port}` : `${port}:${formatEndpoint(to)}`;
      const forward: Forward = { flag: 'L', spec, listen: { host: nearHost, port }, to };
      const problem = await this.forwards.add(forward, 'none');
      if (problem === undefined) return this.replaceFailed(forward);
      this.forwards.remove(forward);
      firstProblem ??= problem;
    }
    throw new Failure('cannot_listen', firstProblem?.replace(/; choose another port$/, '') ?? '');
  }

  /** A forward that could not get this listener earlier would otherwise go on trying. */
  private replaceFailed(forward: Forward): Forward {
    for (const other of this.forwards.list())
      if (other.state === 'failed' && sameListener(other.forward, forward)) this.forwards.remove(other.forward);
    return forward;
  }

  private holdForUrl(forward: Forward, ms?: number): void {
    const remove = (each: Forward) => {
      this.endUrlTerm(each);
      this.forwards.remove(each);
    };
    this.endUrlTerm(forward);
    this.forUrls.set(forward, ms === undefined ? undefined : setTimeout(() => remove(forward), ms).unref());
    for (const oldest of [...this.forUrls.keys()].slice(0, -URL_FORWARDS_MAX)) remove(oldest);
  }

  private endUrlTerm(forward: Forward): void {
    clearTimeout(this.forUrls.get(forward));
    this.forUrls.delete(forward);
  }
}

export function describeForwarded(host: string, far: number, near: number): string {
  return near === far
    ? `localhost:${near} now leads to ${host}`
    : `port ${far} cannot be used here, so localhost:${near} leads to it on ${host}`;
}
