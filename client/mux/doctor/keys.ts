// Asks an agent how many keys it holds.
import { AgentConnection } from '../../core/agent/connection';
import { lengthPrefixed } from '../../core/agent/messages';

const REQUEST_IDENTITIES = 11;
const IDENTITIES_ANSWER = 12;

/** Listing keys needs no touch, and a session's socket finds a sleeping client out within 4 s. */
const ANSWER_MS = 8000;

/** Undefined where nothing listens at the socket, or it refuses, or it does not answer. */
export async function countKeys(path: string): Promise<number | undefined> {
  const agent = await AgentConnection.dial(path).catch(() => undefined);
  const timer = setTimeout(() => agent?.close(), ANSWER_MS);
  const answer = await agent?.ask(lengthPrefixed(Uint8Array.of(REQUEST_IDENTITIES)));
  clearTimeout(timer);
  agent?.close();
  return answer?.[4] === IDENTITIES_ANSWER && answer.length >= 9 ? Buffer.from(answer).readUInt32BE(5) : undefined;
}
