// Holds a daemon still while its state is handed over, and sets it going again, in whichever process has it by then.
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../protocol/failure';
import type { Link } from '../../protocol/link';
import type { Daemon } from '../daemon';
import type { Session } from '../session/session';
import type { Sessions } from '../session/sessions';

/** How long open agent connections get to finish. A login holds one for a few round trips. */
const AGENT_DRAIN_MS = 3000;

/** How long an agent's answer is waited for. A person may be touching a key. It is less than a step may take. */
const AGENT_ANSWER_MS = 15_000;

/** How long a client that was sent away keeps its hold on the size and the agent. Time for a new ssh login. */
const RETURN_MS = 10_000;

/** How long a session that ends is kept for a script that was sent away. It dials again at once. */
const SCRIPT_RETURN_MS = 5000;

export const UPGRADING = new Failure('upgrading', 'the daemon is being upgraded', 'try again in a moment');

let returnWait: NodeJS.Timeout | undefined;

function expectClients(sessions: Sessions): void {
  clearTimeout(returnWait);
  for (const { attachments } of sessions.kept()) {
    for (const attachment of attachments) attachment.expectBack();
  }
}

function stopExpecting(sessions: Sessions): void {
  for (const session of sessions.kept()) {
    for (const seat of session.seats.all()) seat.expected = undefined;
    session.follow();
    session.offersChanged();
  }
}

async function drainAgents(sessions: Session[]): Promise<void> {
  const sockets = sessions.flatMap(({ agent }) => agent ?? []);
  for (const socket of sockets) socket.hold();
  const began = performance.now();
  const patience = () => (sockets.some(({ asking }) => asking) ? AGENT_ANSWER_MS : AGENT_DRAIN_MS);
  while (sockets.some(({ open }) => open > 0) && performance.now() - began < patience()) await sleep(10);
}

/** Stops everything that could change the state, and sends the clients away to come back. */
export async function freeze(daemon: Daemon, requester: Link): Promise<void> {
  const { sessions, acceptor } = daemon;
  await drainAgents(sessions.all());
  await daemon.files.standAside();
  acceptor.hold();
  for (const session of sessions.all()) session.setFrozen(true);
  expectClients(sessions);
  daemon.tenure.scriptsDue = sessions.holds > 0;
  const others = [...acceptor.links.keys()].filter((link) => link !== requester);
  const dismissed = acceptor.dismiss(UPGRADING, others);
  // QUIC links end with their listener, so their farewell has to leave first.
  if (daemon.gates.some(({ address }) => address.scheme === 'quic')) await dismissed;
}

export function thaw({ sessions, acceptor, tenure }: Daemon): void {
  tenure.hadLinks = true;
  for (const session of sessions.all()) {
    session.setFrozen(false);
    session.agent?.release();
  }
  returnWait = setTimeout(stopExpecting, RETURN_MS, sessions).unref();
  if (tenure.scriptsDue) sessions.keepEnded(SCRIPT_RETURN_MS);
  acceptor.release();
}
