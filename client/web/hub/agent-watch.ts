// Whether the agent that the hub offers still runs. An agent that was killed leaves its socket, so this connects to it.
import { isListening } from '../../../transport/unix';

/** The pause between two checks. Each is a connection that asks nothing, so the agent prompts nobody. */
const CHECK_MS = 2000;

export class AgentWatch {
  answers = true;
  private checkedAt = -Infinity;

  constructor(
    private readonly path: string,
    private readonly changed: () => void,
  ) {}

  /** Call it often while a session is open to be offered the agent. */
  async check(now: number): Promise<void> {
    if (Math.abs(now - this.checkedAt) < CHECK_MS) return;
    this.checkedAt = now;
    const answers = await isListening(this.path);
    if (answers === this.answers) return;
    this.answers = answers;
    this.changed();
  }
}
