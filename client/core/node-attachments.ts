// Gives a client in a program on this machine its attachments, with an agent pump and zlib.
import { SNAPSHOT_MAX } from '../../protocol/limits';
import type { Target } from '../../protocol/target';
import { AgentPump } from './agent/pump';
import { Attachments, type Consent } from './attachments';
import type { Client } from './client';
import type { Connection } from './handshake';

/** zlib is loaded here, and not at the top, because a local client never needs it. */
function inflate(bytes: Uint8Array): Uint8Array {
  const zlib: typeof import('node:zlib') = require('node:zlib');
  return zlib.inflateRawSync(bytes, { maxOutputLength: SNAPSHOT_MAX });
}

export function useAttachments(client: Client, target: Target): Attachments {
  const pumpAgent = (connection: Connection, consent: Consent) => new AgentPump(connection, target, consent);
  return client.use(new Attachments({ clientId: client.id, target, inflate, pumpAgent, reword: client.reword }));
}
