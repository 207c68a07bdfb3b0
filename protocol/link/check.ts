// Validates what has arrived on a link, or has been read from a file.
import * as v from 'valibot';
import { malformed } from './frame';

/** Checks a decoded value. Fields that the schema does not name are left out. */
export function check<Schema extends v.GenericSchema>(
  schema: Schema,
  value: unknown,
  what: string,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  throw malformed(`${what} with a wrong ${v.getDotPath(result.issues[0])?.slice(0, 60) ?? 'shape'}`);
}
