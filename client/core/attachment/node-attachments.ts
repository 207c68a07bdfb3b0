// Gives a client in a program on this machine its attachments, with an agent pump and zlib.
import { SNAPSHOT_MAX } from '../../../protocol/limits';
import type { Target } from '../../../protocol/target';
import { AgentPump } from '../agent/pump';
import type { Client } from '../client';
import { Attachments } from './attachments';

/** zlib is loaded here, and not at the top, because a local client never needs it. */
function inflate(bytes: Uint8Array): Uint8Array {
  const zlib: typeof import('node:zlib') = require('node:zlib');
  return zlib.inflateRawSync(bytes, { maxOutputLength: SNAPSHOT_MAX });
}

export function useAttachments(client: Client, target: Target): Attachments {
  return client.useEarly(
    new Attachments({
      clientId: client.id,
      paces: target.kind !== 'local',
      inflate,
      pumpAgent: ({ channels }, consent) => new AgentPump(channels, target, consent),
      reword: client.reword,
    }),
  );
}
