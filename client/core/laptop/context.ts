// What the code that answers a host's requests may use of the client, which is `mux` or the hub.
import type * as v from 'valibot';
import type { Channel } from '../../../protocol/channels/channel';
import type { LaptopService } from '../../../protocol/channels/laptop';
import type { Target } from '../../../protocol/target';
import type { Client } from '../client';
import type { Answer, ConsentRequest } from './consent';
import type { HostPorts } from './host-ports';

export interface LaptopContext {
  notice(text: string): void;
  /** Shows the request when its turn comes, and resolves when it is over. */
  askConsent(request: ConsentRequest): Promise<Answer>;
}

export interface LaptopHost {
  readonly target: Target;
  readonly label: string;
  readonly client: Client;
  /** The name of the session with this id, or '' if it is not known. */
  nameOf(session: string): string;
  openPorts(): Promise<HostPorts>;
}

/** Nothing in it can be trusted but `host`, since the daemon may be hostile. */
export interface LaptopRequest<S extends LaptopService> {
  host: LaptopHost;
  /** Who asks, such as box#api. */
  label: string;
  params: v.InferOutput<S['params']>;
  channel: Channel;
}

/** The most of a session's name that a request shows, so that the name cannot crowd out or imitate the request. */
const NAME_MAX = 32;

export function askerLabel(host: LaptopHost, session: string): string {
  const name = host.nameOf(session).replace(/\s/g, '_').slice(0, NAME_MAX);
  return name ? `${host.label}#${name}` : host.label;
}
