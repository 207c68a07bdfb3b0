// Direct links: a listener and a short-lived key for each client that came in over ssh and asked for them.
import * as v from 'valibot';
import { randomWord } from '../../machine/random';
import { loadSettings } from '../../machine/settings';
import { codeOf, Failure } from '../../protocol/failure';
import { dictionary } from '../../protocol/fields';
import { formatKey } from '../../protocol/key';
import { type Address, SCHEMES } from '../../protocol/target';
import { Turns } from '../turns';
import { Gate, type Gatehouse } from './gate';
import { digestOf, fullGrant, type Grant, keyWithSecret } from './grant';

/** A key that is never used is forgotten this soon. */
export const UNUSED_KEY_MS = 30_000;

/** A key whose link went silent is kept this long: a laptop's night. */
export const SILENT_KEY_MS = 16 * 3_600_000;

/** A client whose link was cut is awake and dials again at once, or else it was killed. */
export const CUT_KEY_MS = 5 * 60_000;

/** By why its link ended. After any other reason, the client will not be back. */
const KEPT_MS = new Map([
  ['lost', CUT_KEY_MS],
  ['silent', SILENT_KEY_MS],
  ['upgrading', SILENT_KEY_MS],
]);

/** One for each client, lost ones included. Past it, the one that is nearest its end goes. */
const KEYS_MAX = 256;

/** How many ports of a range are tried. */
const PORT_TRIES = 256;

export const DirectKey = v.object({
  /** The word of the client that it was issued to. */
  client: v.string(),
  digest: v.string(),
  address: v.object({ scheme: v.picklist(SCHEMES), host: v.string(), port: v.number() }),
  readOnly: v.boolean(),
  /** What ssh gave, so that a session started over the direct link has it too. */
  env: dictionary,
  /** By the wall clock. Absent while a link uses it. */
  expiresAt: v.optional(v.number()),
});
export type DirectKey = v.InferOutput<typeof DirectKey>;

const sameDoor = (a: Address, b: Omit<Address, 'port'>) => a.scheme === b.scheme && a.host === b.host;

export class DirectAccess {
  readonly gates = new Set<Gate>();
  private readonly keys = new Map<string, DirectKey>();
  private timer: NodeJS.Timeout | undefined;
  /** Offers and closings take turns, so that a gate is never closed under an offer. */
  private readonly turns = new Turns();

  constructor(private readonly house: Gatehouse) {}

  offer(client: string, scheme: 'wss' | 'quic', grant: Grant): Promise<{ address: string; port: number; key: string }> {
    return this.turns.take(async () => {
      const host = grant.env.SSH_CONNECTION?.split(' ')[2]?.replace(/^::ffff:/, '');
      if (!host) throw new Failure('refused', 'ssh did not say which address it came in on; stay on ssh');
      const { direct } = await loadSettings();
      if (!direct) throw new Failure('refused', "direct links are off in that host's settings; turn them on there");
      const gate =
        [...this.gates].find(({ address }) => sameDoor(address, { scheme, host })) ??
        (await this.open({ scheme, host }, direct));
      const secret = randomWord(32, 'base64url');
      const { address, fingerprint } = gate;
      const { readOnly, env } = grant;
      this.keys.set(client, {
        client,
        digest: digestOf(secret),
        address,
        readOnly,
        env,
        expiresAt: Date.now() + UNUSED_KEY_MS,
      });
      this.expire();
      return { address: host, port: address.port, key: formatKey({ secret, fingerprint }) };
    });
  }

  /** The client's link is gone. Its key goes with it, unless the client may be back. */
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

  save(): DirectKey[] {
    return [...this.keys.values()];
  }

  /** Takes over another daemon's keys, with gates that are not yet open. */
  restore(keys: DirectKey[]): void {
    for (const key of keys) {
      this.keys.set(key.client, key);
      if (![...this.gates].some(({ address }) => sameDoor(address, key.address)))
        this.gates.add(this.gateAt(key.address));
    }
    this.expire();
  }

  private gateAt(address: Address): Gate {
    return new Gate(address, this.house, (secret) => {
      const key = keyWithSecret(this.keys.values(), secret);
      // Timers stand still while a machine sleeps, so the time is checked here too.
      if (!key || (key.expiresAt ?? Number.POSITIVE_INFINITY) < Date.now()) return undefined;
      key.expiresAt = undefined;
      return { ...fullGrant(key.env), readOnly: key.readOnly, client: key.client };
    });
  }

  private async open(door: Omit<Address, 'port'>, ports: true | { from: number; to: number }): Promise<Gate> {
    const { from, to } = ports === true ? { from: 0, to: 0 } : ports;
    for (let port = from; ; port++) {
      const gate = this.gateAt({ ...door, port });
      try {
        await gate.open();
        this.gates.add(gate);
        return gate;
      } catch (error) {
        if (codeOf(error) !== 'port_in_use' || port >= Math.min(to, from + PORT_TRIES)) throw error;
      }
    }
  }

  /** Forgets keys whose time is up, and closes each listener that no key is left for. */
  private expire(): void {
    const mortal = this.save().filter((key): key is DirectKey & { expiresAt: number } => key.expiresAt !== undefined);
    mortal.sort((a, b) => a.expiresAt - b.expiresAt);
    while (mortal[0] && (mortal[0].expiresAt <= Date.now() || this.keys.size > KEYS_MAX)) {
      this.keys.delete(mortal[0].client);
      mortal.shift();
    }
    clearTimeout(this.timer);
    if (mortal[0]) this.timer = setTimeout(() => this.expire(), mortal[0].expiresAt - Date.now()).unref();
    void this.turns.take(async () => {
      for (const gate of this.gates) {
        if (this.save().some(({ address }) => sameDoor(address, gate.address))) continue;
        this.gates.delete(gate);
        await gate.close();
      }
    });
  }
}
