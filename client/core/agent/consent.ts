// What the agent pump asks of the code that owns a link's attachments.
import type { AgentLogEntry } from './entry';

export interface Consent {
  /** The agent's socket, if the user has offered an agent to that attachment. */
  agentFor(attachment: number): string | undefined;
  sessionName(attachment: number): string;
  notify(attachment: number, text: string): void;
  /** Called when the agent has answered a sign request, with a signature or not. */
  signed?(attachment: number, entry: AgentLogEntry): void;
}
