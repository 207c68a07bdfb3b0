// All of the daemon's network listeners: those of `muxd listen`, and those for direct links.
import { setTimeout as sleep } from 'node:timers/promises';
import * as v from 'valibot';
import { daemonFile } from '../../machine/registry';
import { messageOf } from '../../protocol/failure';
import { DirectAccess, DirectKey } from './direct';
import { Keyring } from './keyring';
import { type Listener, type ListenerContext, SavedAddress } from './listener';
import { PublicListeners } from './public-listeners';

/** How often a listener tries to get its port back, if another program took it during a failed upgrade. */
const REOPEN_MS = 1000;

export const SavedNetwork = v.object({
  listeners: v.array(SavedAddress),
  directKeys: v.array(DirectKey),
  /** The ids of keys whose revocation is yet to be stored. */
  revoked: v.optional(v.array(v.string())),
});
type SavedNetwork = v.InferOutput<typeof SavedNetwork>;

export class NetworkAccess {
  readonly public: PublicListeners;
  readonly direct: DirectAccess;

  /** Saved listeners stay closed until `open`. */
  constructor(
    socket: string,
    private readonly context: ListenerContext,
    saved?: SavedNetwork,
  ) {
    const keyring = new Keyring(daemonFile(socket, 'keys'), saved?.revoked, context.changed);
    this.public = new PublicListeners(keyring, context, saved?.listeners);
    this.direct = new DirectAccess(context, saved?.directKeys);
  }

  save(): SavedNetwork {
    return {
      listeners: this.public.save(),
      directKeys: this.direct.save(),
      revoked: [...this.public.keyring.unstored],
    };
  }

  /** Whether the daemon must keep running: it has a public listener, or a revocation that is not stored yet. */
  get needsDaemon(): boolean {
    return this.public.listeners.size > 0 || this.public.keyring.unstored.size > 0;
  }

  get listeners(): Listener[] {
    return [...this.public.listeners, ...this.direct.listeners];
  }

  /** Rejects only if a public listener cannot open. If a direct listener cannot, its clients fall back on ssh. */
  async open(): Promise<void> {
    for (const listener of this.public.listeners) await listener.open();
    for (const listener of this.direct.listeners) await listener.open().catch(this.note);
  }

  async close(): Promise<void> {
    await Promise.all(this.listeners.map((listener) => listener.close()));
  }

  /** After a failed upgrade or a crash. A listener that cannot open retries in the background while `mayBind`. */
  async reopen(mayBind: () => boolean): Promise<void> {
    const keepTrying = async (listener: Listener) => {
      while (!listener.isOpen) {
        await sleep(REOPEN_MS, undefined, { ref: false });
        if (!this.listeners.includes(listener)) return;
        if (mayBind()) await listener.open().catch(() => {});
      }
    };
    for (const listener of this.listeners) {
      await listener.open().catch(this.note);
      void keepTrying(listener);
    }
  }

  private readonly note = (error: unknown) => this.context.log.note(messageOf(error));
}
