// Offers an ssh agent to sessions that the client does not show, by an attachment with no view to each of them.
import { DEFAULT_SIZE } from '../../../protocol/fields';
import type { StandingKind } from '../../../protocol/messages';
import { type Attachment, type AttachmentEvents, isGone } from './attachment';
import type { Attachments } from './attachments';

export interface StandingOffer {
  id: string;
  name: string;
  kind: StandingKind;
  agent: string;
}

export class StandingOffers {
  /** By session id. An offer that has failed stays here, so that it is not made again and again. */
  private readonly made = new Map<string, { kind: StandingKind; attachment: Attachment }>();

  constructor(
    private readonly attachments: Attachments,
    /** `name` gives the session's present name. */
    private readonly eventsFor: (name: () => string) => Partial<AttachmentEvents>,
  ) {}

  /** Makes these offers, and ends all others. */
  set(offers: StandingOffer[]): void {
    const kinds = new Map(offers.map(({ id, kind }) => [id, kind]));
    for (const [id, { kind, attachment }] of this.made) {
      if (kinds.get(id) === kind) continue;
      attachment.detach();
      this.made.delete(id);
    }
    for (const offer of offers) {
      const made = this.made.get(offer.id);
      if (made) made.attachment.offer(offer.agent);
      else this.made.set(offer.id, { kind: offer.kind, attachment: this.attach(offer) });
    }
  }

  private attach({ id, name, kind, agent }: StandingOffer): Attachment {
    const events = this.eventsFor(() => attachment.name);
    const attachment: Attachment = this.attachments.add(
      { id, name, view: { kind: 'none', ...DEFAULT_SIZE }, agent, standing: kind },
      {
        ...events,
        ended: (ending) => {
          if ('failure' in ending && !isGone(ending) && !this.attachments.closed) {
            attachment.notify(`it is not offered your keys: ${ending.failure.message}`);
          }
          events.ended?.(ending);
        },
      },
    );
    return attachment;
  }
}
