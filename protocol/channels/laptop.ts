// The services that a program in a session asks of the user's own machine, which the code calls the laptop.
//
//     program --channel--> daemon --channel of the same service--> the client that was active last
//
// The daemon chooses the client and relays the bytes unread (server/laptop/relay.ts). The request is in the channel's
// parameters, and the client speaks first. To add a service, list it in LAPTOP_SERVICES, answer it in
// client/core/laptop/services.ts, and ask for it with client/commands/laptop/ask.ts.
import * as v from 'valibot';
import { shortText } from '../fields';
import { type Service, TRANSFER } from './services';
import { TransferParams } from './transfer';

/** The parameters that every such service has. */
export const Asker = v.object({
  /** The id of the program's session. */
  session: shortText,
  /** The id of the only client that may answer, for a program that goes on with what that client has accepted. */
  client: v.optional(shortText),
});
export type Asker = v.InferOutput<typeof Asker>;

export interface LaptopService extends Service {
  params: v.GenericSchema<Asker>;
}

/** Four times what common web servers take in a request line. */
export const URL_MAX = 32_768;

/** The client closes the channel without a reason once it has queued the request. No data passes. */
export const OPEN_URL = {
  name: 'open-url',
  params: v.object({ ...Asker.entries, url: v.pipe(v.string(), v.maxLength(URL_MAX)) }),
  lane: 'immediate',
  frameMax: 0,
  window: 0,
  openMax: 16,
} satisfies LaptopService;

/** `mux download`: files for the client; see transfer.ts. It is not relayed: the daemon opens it, and sends. */
export const DOWNLOAD = {
  name: 'download',
  params: v.object({ ...Asker.entries, ...TransferParams.entries }),
  ...TRANSFER,
} satisfies LaptopService;

export const LAPTOP_SERVICES: LaptopService[] = [OPEN_URL];
