// A network listener, whose links must show a key.
import type { Pipe } from '../../protocol/pipe';
import { type Address, formatAddress } from '../../protocol/target';
import type { Listener } from '../../transport/network';
import type { Log } from '../log';
import type { Grant } from './grant';

/** How a pipe came in through a gate. */
export interface Entrance {
  transport: string;
  /** Undefined for a wrong secret. A right one also frees the pipe from the limits on strangers. */
  admit(secret: string): Grant | undefined;
}

export interface Gatehouse {
  log: Log;
  accept(pipe: Pipe, entrance: Entrance): void;
}

export class Gate {
  /** Where there is TLS, and once it has opened. */
  fingerprint: string | undefined;
  private listener: Listener | undefined;

  constructor(
    /** Its port is the real one once it has opened. */
    public address: Address,
    private readonly house: Gatehouse,
    private readonly grantFor: (secret: string, gate: Gate) => Grant | undefined,
  ) {}

  get url(): string {
    return formatAddress(this.address);
  }

  async open(): Promise<void> {
    if (this.listener) return;
    const { scheme } = this.address;
    const certificate =
      scheme === 'ws' ? undefined : await (await import('../../transport/certificate')).loadCertificate();
    const { listenAt } = await import('../../transport/network');
    this.listener = await listenAt(this.address, {
      certificate,
      onError: (error) => this.house.log.fault(`the listener at ${this.url}`, error),
      accept: (pipe, admitted) => {
        const admit = (secret: string) => {
          const grant = this.grantFor(secret, this);
          if (grant) admitted();
          return grant;
        };
        this.house.accept(pipe, { transport: scheme, admit });
      },
    });
    this.fingerprint = certificate?.fingerprint;
    this.address = { ...this.address, port: this.listener.port };
    this.house.log.note(`listening at ${this.url}`);
  }

  /** It can be opened again, at the same port. */
  async close(): Promise<void> {
    const { listener } = this;
    this.listener = undefined;
    await listener?.close();
  }
}
