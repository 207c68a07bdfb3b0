// A network listener, whose clients must present an access key.
import * as v from 'valibot';
import { count } from '../../protocol/fields';
import type { Pipe } from '../../protocol/link/pipe';
import { type Address, formatAddress, SCHEMES } from '../../protocol/target';
import type { ListeningSocket } from '../../transport/scheme';
import type { Log } from '../log';
import type { Grant } from './grant';

export const SavedAddress = v.object({ scheme: v.picklist(SCHEMES), host: v.string(), port: count });

/** Checks the access key of a connection that came in through a listener. */
export interface Authenticator {
  transport: string;
  /** Undefined for a wrong secret. A right one also lifts the limits on unauthenticated peers. */
  admit(secret: string): Grant | undefined;
}

export interface ListenerContext {
  /** Called when a listener or an access key has been added or removed. */
  changed(): void;
  log: Log;
  accept(pipe: Pipe, authenticator: Authenticator): void;
}

export class Listener {
  /** The certificate's fingerprint. It is set by `open`, and only where there is TLS. */
  fingerprint: string | undefined;
  private socket: ListeningSocket | undefined;

  constructor(
    /** After `open`, this has the port that was actually bound. */
    public address: Address,
    private readonly context: ListenerContext,
    private readonly grantFor: (secret: string, listener: Listener) => Grant | undefined,
  ) {}

  get url(): string {
    return formatAddress(this.address);
  }

  get isOpen(): boolean {
    return this.socket !== undefined;
  }

  async open(): Promise<void> {
    if (this.socket) return;
    const { scheme } = this.address;
    const certificate =
      scheme === 'ws' ? undefined : await (await import('../../transport/certificate')).loadCertificate();
    const { listenAt } = await import('../../transport/network');
    this.socket = await listenAt(this.address, {
      certificate,
      onError: (error) => this.context.log.fault(`the listener at ${this.url}`, error),
      accept: (pipe, admitted) => {
        const admit = (secret: string) => {
          const grant = this.grantFor(secret, this);
          if (grant) admitted();
          return grant;
        };
        this.context.accept(pipe, { transport: scheme, admit });
      },
    });
    this.fingerprint = certificate?.fingerprint;
    this.address = { ...this.address, port: this.socket.port };
    this.context.log.note(`listening at ${this.url}`);
  }

  /** A closed listener can be opened again, at the same port. */
  async close(): Promise<void> {
    const { socket } = this;
    this.socket = undefined;
    await socket?.close();
  }
}
