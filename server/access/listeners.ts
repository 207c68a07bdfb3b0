// The listeners that `muxd listen` opens.
import { Failure } from '../../protocol/failure';
import { formatKey } from '../../protocol/key';
import type { KeyInfo } from '../../protocol/requests';
import { type Address, formatAddress } from '../../protocol/target';
import { Turns } from '../turns';
import { Gate, type Gatehouse } from './gate';
import { fullGrant, type Grant } from './grant';
import type { Keyring } from './keyring';

/** A few schemes on a few addresses is all that anyone needs. */
const LISTENERS_MAX = 64;

export class Listeners {
  readonly gates = new Set<Gate>();
  /** Two requests for one URL would otherwise both try to bind it. */
  private readonly turns = new Turns();

  constructor(
    readonly keyring: Keyring,
    private readonly house: Gatehouse,
  ) {}

  /** Listens there, if it does not already, and issues a key. */
  listen(address: Address, terms: Pick<KeyInfo, 'readOnly' | 'session'>): Promise<{ key: string; url: string }> {
    return this.turns.take(async () => {
      const known = this.at(address);
      if (!known && this.gates.size >= LISTENERS_MAX) {
        throw new Failure('busy', `the daemon has ${LISTENERS_MAX} listeners; close one with \`muxd unlisten\``);
      }
      const gate = known ?? this.add(address);
      try {
        await gate.open();
        const secret = this.keyring.issue({ url: gate.url, ...terms });
        return { key: formatKey({ secret, fingerprint: gate.fingerprint }), url: gate.url };
      } catch (error) {
        if (!known) await this.remove(gate);
        throw error;
      }
    });
  }

  unlisten(address: Address): Promise<void> {
    return this.turns.take(async () => {
      const gate = this.at(address);
      if (gate) return this.remove(gate);
      throw new Failure('failed', `the daemon does not listen at ${formatAddress(address)}; see \`muxd status\``);
    });
  }

  /** A gate that is not yet open. */
  add(address: Address): Gate {
    const gate = new Gate(address, this.house, (secret, { url }) => this.grantFor(secret, url));
    this.gates.add(gate);
    return gate;
  }

  private at(address: Address): Gate | undefined {
    return [...this.gates].find(({ url }) => url === formatAddress(address));
  }

  private remove(gate: Gate): Promise<void> {
    this.gates.delete(gate);
    return gate.close();
  }

  private grantFor(secret: string, url: string): Grant | undefined {
    const key = this.keyring.find(secret, url);
    if (!key) return undefined;
    const sees = (id: string) => key.session === undefined || key.session === id;
    return { ...fullGrant(), readOnly: key.readOnly, sees, keyId: key.id };
  }
}
