// Every service that a channel can carry. To add one, describe it here, `serve` it at one end and `open` it at the other.
import * as v from 'valibot';
import { Endpoint } from '../endpoint';
import { count } from '../fields';
import * as limits from '../limits';
import { TRANSFER_WINDOW, TRANSFERS_MAX, TransferParams } from './transfer';

export interface Service {
  name: string;
  params: v.GenericSchema;
  /** `immediate` data is written at once, even if the link's window is full. `bulk` data waits, and follows output. */
  lane: 'immediate' | 'bulk';
  /** The largest data frame, in bytes. */
  frameMax: number;
  /** The credit that each direction starts with, in bytes. */
  window: number;
  /** Open channels of this service on one link. */
  openMax: number;
}

/** A program's connection to the ssh agent. The daemon opens it. Both ends also limit the channels of each session. */
export const SSH_AGENT = {
  name: 'ssh-agent',
  params: v.object({ attachment: count }),
  lane: 'immediate',
  frameMax: limits.AGENT_DATA_MAX,
  window: limits.AGENT_BUFFER_MAX,
  openMax: limits.AGENT_OPEN_MAX * limits.ATTACHMENTS_MAX,
} satisfies Service;

const PORT = {
  lane: 'bulk',
  frameMax: limits.FRAME_PAYLOAD_MAX,
  window: limits.PORT_WINDOW,
  openMax: limits.PORT_CHANNELS_MAX,
} as const;

/** A `-L` connection. The client opens it, and the daemon dials `to`. */
export const LOCAL_FORWARD = { name: 'local-forward', params: v.object({ to: Endpoint }), ...PORT };

/** A `-R` connection. The daemon names the client's `forward` request, so it cannot choose what the client dials. */
export const REMOTE_FORWARD = { name: 'remote-forward', params: v.object({ request: count }), ...PORT };

export const TRANSFER = {
  lane: 'bulk',
  frameMax: limits.FRAME_PAYLOAD_MAX,
  window: TRANSFER_WINDOW,
  openMax: TRANSFERS_MAX,
} as const;

/** Files on their way to the host; see transfer.ts. Only the client opens it, so a host can pull nothing. */
export const UPLOAD = { name: 'upload', params: TransferParams, ...TRANSFER };
