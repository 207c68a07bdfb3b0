// Schemas that are built when they first check a value. A command needs only a few of the protocol's schemas, and building
// all of them would add a tenth to its time.
import * as v from 'valibot';

/* @__NO_SIDE_EFFECTS__ */
export function lazySchema<Schema extends v.GenericSchema>(build: () => Schema): v.LazySchema<Schema> {
  let schema: Schema | undefined;
  return v.lazy(() => (schema ??= build()));
}

/** For an object whose fields take calls to build. Where they only name other schemas, `v.object` costs no more. */
/* @__NO_SIDE_EFFECTS__ */
export function lazyObject<const Entries extends v.ObjectEntries>(entries: () => Entries) {
  return lazySchema(() => v.object(entries()));
}

/** The schema inside, for another schema that takes some of its fields. */
export function built<Schema extends v.GenericSchema>({ getter }: v.LazySchema<Schema>): Schema {
  return getter(undefined);
}
