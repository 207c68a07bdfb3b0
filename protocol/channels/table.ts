// Channels: byte streams inside a link, such as connections to the ssh agent or to a forwarded port.
//
// Each end of a link has one table. The client opens odd ids and the daemon even ones. `channel_open` names a service
// (services.ts) and gets no reply, so data may follow it at once. An end refuses a channel by closing it, as it does for
// every service that it does not `serve`. A frame for an unknown id is skipped, since it may have crossed a close.
//
// As in OpenSSH's nchan.c, each direction has its own state:
//
//     outbound   open --end()--> ending --queue empty: channel_eof--> ended
//                any of those --close()--> closing --queue empty: channel_close--> closed
//     inbound    open --channel_eof--> ended
//     both       any --close(reason), channel_close, or the end of the link--> closed
//
// Each direction starts with the service's window as credit. Data uses credit up, and `channel_credit` returns it once
// the receiver has consumed the bytes. So a stalled reader holds one window at most, and delays no other channel.
// A peer that breaks these rules is malformed, which ends the link.
import type * as v from 'valibot';
import { messageOf } from '../failure';
import { check } from '../link/check';
import { malformed } from '../link/frame';
import type { Link } from '../link/link';
import type { Message } from '../messages';
import { stripControls } from '../text';
import { Channel } from './channel';
import type { Service } from './services';

/** Takes a channel that the peer has opened. To refuse the channel, it closes it with a reason, or throws. */
type Accept<S extends Service> = (channel: Channel, params: v.InferOutput<S['params']>) => void;

export class ChannelTable {
  private readonly channels = new Map<number, Channel>();
  private readonly served = new Map<string, { service: Service; accept: Accept<Service> }>();
  private readonly openCounts = new Map<Service, number>();
  private nextId: number;

  constructor(
    private readonly link: Link,
    side: 'client' | 'daemon',
    private readonly explainMissing = (service: string) => `this link has no service "${service}"`,
  ) {
    this.nextId = side === 'client' ? 1 : 2;
    link.handle({
      channel_open: (id, message) => this.accept(id, message),
      channel_data: (id, bytes) => this.channels.get(id)?.onData(bytes),
      channel_credit: (id, { bytes }) => this.channels.get(id)?.onCredit(bytes),
      channel_eof: (id) => this.channels.get(id)?.onEof(),
      channel_close: (id, { reason }) => this.channels.get(id)?.onClose(reason && stripControls(reason)),
    });
    link.onClose(({ message }) => {
      for (const channel of this.channels.values()) channel.onClose(message);
    });
  }

  serve<S extends Service>(service: S, accept: Accept<S>): void {
    this.served.set(service.name, { service, accept: accept as Accept<Service> });
  }

  /** Never throws. At the service's limit, or after the link has ended, it returns a closed channel. */
  open<S extends Service>(service: S, params: v.InferInput<S['params']>): Channel {
    let id: number;
    do {
      id = this.nextId;
      this.nextId = (id + 2) % 2 ** 32;
    } while (this.channels.has(id));
    const refusal = this.link.closed ? 'the link has ended' : this.whyFull(service);
    const channel = this.add(id, service);
    if (refusal) channel.onClose(refusal);
    else this.link.send('channel_open', id, { service: service.name, params });
    return channel;
  }

  private accept(id: number, { service: name, params }: Message<'channel_open'>): void {
    if (this.channels.has(id) || id % 2 === this.nextId % 2) throw malformed(`a channel with the wrong id ${id}`);
    const served = this.served.get(name);
    const reason = served ? this.whyFull(served.service) : this.explainMissing(name.slice(0, 60));
    if (reason || !served) return void this.link.send('channel_close', id, { reason });
    const channel = this.add(id, served.service);
    try {
      served.accept(channel, check(served.service.params, params, `a channel "${name}"`));
    } catch (error) {
      channel.close(messageOf(error));
    }
  }

  private whyFull(service: Service): string | undefined {
    const full = (this.openCounts.get(service) ?? 0) >= service.openMax;
    return full ? `the link already carries ${service.openMax} connections` : undefined;
  }

  private add(id: number, service: Service): Channel {
    const count = (change: number) => this.openCounts.set(service, (this.openCounts.get(service) ?? 0) + change);
    const channel = new Channel(this.link, id, service, () => this.channels.delete(id) && count(-1));
    this.channels.set(id, channel);
    count(1);
    return channel;
  }
}
