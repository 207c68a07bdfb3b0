// The rules for which client drives a session (its terminal answers queries), and whose size the session takes.
import { claimsSize, type Sizing, type ViewKind } from '../../../protocol/messages';

export interface Candidate {
  /** Higher for more recent activity: an attach, a keystroke or a resize. */
  rank: number;
  readOnly: boolean;
  view: { kind: ViewKind; sizing?: Sizing };
  /** A person has typed since the view's kind last changed. */
  typedInView: boolean;
}

export function latest<Item extends { rank: number }>(items: Iterable<Item>, eligible: (item: Item) => boolean) {
  let best: Item | undefined;
  for (const item of items) if (eligible(item) && (!best || item.rank > best.rank)) best = item;
  return best;
}

/** The client that gets clipboard writes, and whose terminal's colours answer queries. */
export function chooseDriver<Item extends Candidate>(attachments: Iterable<Item>): Item | undefined {
  return latest(attachments, ({ readOnly, view }) => !readOnly && view.kind !== 'none');
}

/** A tile of the wall never sizes a session under a client that shows it in full or in a split. */
export function chooseSizer<Item extends Candidate>(attachments: Iterable<Item>): Item | undefined {
  const isFallback = ({ view, typedInView }: Item) =>
    view.kind === 'tile' && (typedInView || view.sizing === 'fallback');
  return (
    latest(attachments, ({ readOnly, view }) => !readOnly && claimsSize(view)) ??
    latest(attachments, (item) => !item.readOnly && isFallback(item))
  );
}
