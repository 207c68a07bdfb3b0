// The listeners that `muxd listen` opens.
import pLimit from 'p-limit';
import { Failure } from '../../protocol/failure';
import { formatKey } from '../../protocol/key';
import type { KeyInfo } from '../../protocol/requests';
import { type Address, formatAddress } from '../../protocol/target';
import { fullGrant, type Grant } from './grant';
import type { Keyring } from './keyring';
import { Listener, type ListenerContext } from './listener';

/** A few schemes on a few addresses is all that anyone needs. */
export const LISTENERS_MAX = 64;

export class PublicListeners {
  readonly listeners = new Set<Listener>();
  /** Two requests for one URL would otherwise both try to bind it. */
  private readonly queue = pLimit(1);

  constructor(
    readonly keyring: Keyring,
    private readonly context: ListenerContext,
    saved: Address[] = [],
  ) {
    for (const address of saved) this.add(address);
  }

  save(): Address[] {
    return [...this.listeners].map(({ address }) => address);
  }

  /** Listens at the address, unless a listener is there already, and issues an access key. */
  listen(address: Address, terms: Pick<KeyInfo, 'readOnly' | 'session'>): Promise<{ key: string; url: string }> {
    return this.queue(async () => {
      const known = this.at(address);
      if (!known && this.listeners.size >= LISTENERS_MAX) {
        throw new Failure('busy', `the daemon has ${LISTENERS_MAX} listeners`, 'close one with `muxd unlisten`');
      }
      const listener = known ?? this.add(address);
      try {
        await listener.open();
        const secret = this.keyring.issue({ url: listener.url, ...terms });
        this.context.changed();
        return { key: formatKey({ secret, fingerprint: listener.fingerprint }), url: listener.url };
      } catch (error) {
        if (!known) await this.remove(listener);
        throw error;
      }
    });
  }

  unlisten(address: Address): Promise<void> {
    return this.queue(async () => {
      const listener = this.at(address);
      if (listener) return this.remove(listener);
      throw new Failure('failed', `the daemon does not listen at ${formatAddress(address)}`, [
        'see ',
        ['muxd', 'status'],
      ]);
    });
  }

  /** The new listener is not yet open. */
  private add(address: Address): Listener {
    const listener = new Listener(address, this.context, (secret, { url }) => this.grantFor(secret, url));
    this.listeners.add(listener);
    return listener;
  }

  private at(address: Address): Listener | undefined {
    return [...this.listeners].find(({ url }) => url === formatAddress(address));
  }

  private remove(listener: Listener): Promise<void> {
    this.listeners.delete(listener);
    this.context.changed();
    return listener.close();
  }

  private grantFor(secret: string, url: string): Grant | undefined {
    const key = this.keyring.find(secret, url);
    if (!key) return undefined;
    const sees = (id: string) => key.session === undefined || key.session === id;
    return { ...fullGrant(), readOnly: key.readOnly, sees, keyId: key.id };
  }
}
