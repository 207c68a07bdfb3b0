// The shape of a forward's address. It is apart from forwarding.ts so that reading `-L` loads no schema.
import * as v from 'valibot';
import { count, shortText } from './fields';
import { lazySchema } from './lazy-schema';

/** One end of a forwarded connection: a TCP address, or a unix socket. */
export const Endpoint = lazySchema(() =>
  v.union([v.object({ path: shortText }), v.object({ host: shortText, port: v.pipe(count, v.maxValue(65535)) })]),
);
export type Endpoint = v.InferOutput<typeof Endpoint>;
