// The request with which a local `mux` gets a snapshot before it attaches. client/mux/early-snapshot.ts explains why.
import * as v from 'valibot';
import { bytes, count, placeFields, Size, shortText } from './fields';
import { lazyObject } from './lazy-schema';

const EarlySnapshot = lazyObject(() => ({
  id: shortText,
  name: shortText,
  /** The output offset that the snapshot shows. */
  offset: count,
  bytes,
  history: v.object({ start: count, end: count }),
}));
export type EarlySnapshot = v.InferOutput<typeof EarlySnapshot>;

/** It changes nothing. There is no `snapshot` unless an attach with these fields would begin with exactly that one. */
export const EARLY_SNAPSHOT = {
  name: 'early_snapshot',
  params: lazyObject(() => ({
    name: v.optional(shortText),
    size: Size,
    ...placeFields(),
  })),
  result: lazyObject(() => ({ snapshot: v.optional(EarlySnapshot) })),
} as const;
