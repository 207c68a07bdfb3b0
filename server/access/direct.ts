// Direct links: a listener, and a short-lived access key for each client that logged in by ssh and asked for one.
import pLimit from 'p-limit';
import * as v from 'valibot';
import { randomId } from '../../machine/random';
import { loadSettings } from '../../machine/settings';
import { Failure, type FailureCode, hasCode } from '../../protocol/failure';
import { Origin } from '../../protocol/inheritance';
import { formatKey } from '../../protocol/key';
import { built } from '../../protocol/lazy-schema';
import type { Address } from '../../protocol/target';
import { digestOf, fullGrant, type Grant, keyWithSecret } from './grant';
import { Listener, type ListenerContext, SavedAddress } from './listener';

/** An access key that is never used expires after this long. */
export const UNUSED_KEY_MS = 30_000;

/** An access key whose link went silent is kept this long, so that a laptop can sleep overnight. */
export const SILENT_KEY_MS = 16 * 3_600_000;

/** A client whose link was closed under it either reconnects at once or was killed, so its key is kept only briefly. */
export const CUT_KEY_MS = 5 * 60_000;

/** How long a key is kept, by why its link ended. After any other reason, the client will not be back. */
const KEPT_MS = new Map<FailureCode, number>([
  ['lost', CUT_KEY_MS],
  ['silent', SILENT_KEY_MS],
  ['upgrading', SILENT_KEY_MS],
]);

/** Each client has one key, disconnected clients included. Past this many, the key that expires soonest is dropped. */
export const KEYS_MAX = 256;

/** How many ports of a range are tried. */
const PORT_TRIES = 256;

export const DirectKey = v.object({
  /** The id of the client that it was issued to. */
  client: v.string(),
  digest: v.string(),
  address: SavedAddress,
  readOnly: v.boolean(),
  /** The environment and attributes of the ssh login, which a session started over the direct link inherits too. */
  ...built(Origin).entries,
  /** By the wall clock. Absent while a link uses it. */
  expiresAt: v.optional(v.number()),
});
export type DirectKey = v.InferOutput<typeof DirectKey>;

const sameInterface = (a: Address, b: Omit<Address, 'port'>) => a.scheme === b.scheme && a.host === b.host;

export class DirectAccess {
  readonly listeners = new Set<Listener>();
  private readonly keys = new Map<string, DirectKey>();
  private timer: NodeJS.Timeout | undefined;
  /** Serializes issuing keys and closing listeners, so that no listener closes while its key is being issued. */
  private readonly queue = pLimit(1);

  constructor(
    private readonly context: ListenerContext,
    saved: DirectKey[] = [],
  ) {
    for (const key of saved) {
      // A key with no expiry was in use when the previous daemon died, so its link is gone.
      this.keys.set(key.client, { ...key, expiresAt: key.expiresAt ?? Date.now() + SILENT_KEY_MS });
      if (!this.listenerOn(key.address)) this.listeners.add(this.listenerAt(key.address));
    }
    this.expire();
  }

  save(): DirectKey[] {
    return [...this.keys.values()];
  }

  offer(client: string, scheme: 'wss' | 'quic', grant: Grant): Promise<{ address: string; port: number; key: string }> {
    return this.queue(async () => {
      const host = grant.origin.env.SSH_CONNECTION?.split(' ')[2]?.replace(/^::ffff:/, '');
      if (!host) throw new Failure('refused', 'ssh did not say which address it came in on', 'stay on ssh');
      const { direct } = await loadSettings();
      if (!direct) throw new Failure('refused', "direct links are off in that host's settings", 'turn them on there');
      const listener = this.listenerOn({ scheme, host }) ?? (await this.open({ scheme, host }, direct));
      const secret = randomId(32, 'base64url');
      const { address, fingerprint } = listener;
      const { readOnly, origin } = grant;
      const expiresAt = Date.now() + UNUSED_KEY_MS;
      this.keys.set(client, { client, digest: digestOf(secret), address, readOnly, ...origin, expiresAt });
      this.expire();
      return { address: host, port: address.port, key: formatKey({ secret, fingerprint }) };
    });
  }

  /** Forgets the client's key, or sets its expiry if the client may reconnect. */
  linkEnded(client: string, { code }: Failure): void {
    const key = this.keys.get(client);
    if (!key) return;
    const keptMs = KEPT_MS.get(code);
    if (keptMs === undefined) this.keys.delete(client);
    else key.expiresAt ??= Date.now() + keptMs;
    this.expire();
  }

  release(client: string): void {
    this.keys.delete(client);
    this.expire();
  }

  private listenerOn(wanted: Omit<Address, 'port'>): Listener | undefined {
    return [...this.listeners].find(({ address }) => sameInterface(address, wanted));
  }

  private listenerAt(address: Address): Listener {
    return new Listener(address, this.context, (secret) => {
      const key = keyWithSecret(this.keys.values(), secret);
      // Timers stand still while a machine sleeps, so the time is checked here too.
      if (!key || (key.expiresAt ?? Infinity) < Date.now()) return undefined;
      key.expiresAt = undefined;
      this.context.changed();
      return {
        ...fullGrant({ env: key.env, attributes: key.attributes, setEnv: key.setEnv }),
        readOnly: key.readOnly,
        client: key.client,
      };
    });
  }

  private async open(address: Omit<Address, 'port'>, ports: true | { from: number; to: number }): Promise<Listener> {
    const { from, to } = ports === true ? { from: 0, to: 0 } : ports;
    for (let port = from; ; port++) {
      const listener = this.listenerAt({ ...address, port });
      try {
        await listener.open();
        this.listeners.add(listener);
        return listener;
      } catch (error) {
        if (!hasCode(error, 'port_in_use') || port >= Math.min(to, from + PORT_TRIES - 1)) throw error;
      }
    }
  }

  /** Forgets keys whose time is up, and closes each listener that no key is left for. */
  private expire(): void {
    const expiring = this.save().filter((key): key is DirectKey & { expiresAt: number } => key.expiresAt !== undefined);
    expiring.sort((a, b) => a.expiresAt - b.expiresAt);
    while (expiring[0] && (expiring[0].expiresAt <= Date.now() || this.keys.size > KEYS_MAX)) {
      this.keys.delete(expiring[0].client);
      expiring.shift();
    }
    clearTimeout(this.timer);
    if (expiring[0]) this.timer = setTimeout(() => this.expire(), expiring[0].expiresAt - Date.now()).unref();
    void this.queue(async () => {
      this.context.changed();
      for (const listener of this.listeners) {
        if (this.save().some(({ address }) => sameInterface(address, listener.address))) continue;
        this.listeners.delete(listener);
        await listener.close();
      }
    });
  }
}
