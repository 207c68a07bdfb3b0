// `mux -N`: holds an offer of keys and forwarded ports, with no terminal and no new session.

import { hostDefaults, loadSettings } from '../../machine/settings';
import { Failure, usageFailure } from '../../protocol/failure';
import { DEFAULT_SIZE } from '../../protocol/fields';
import type { Forward } from '../../protocol/forwarding';
import { HOLD, WATCH } from '../../protocol/requests';
import { hasTags, type SessionInfo } from '../../protocol/session';
import { formatTarget, onTarget } from '../../protocol/target';
import { stripControls } from '../../protocol/text';
import { within } from '../../protocol/wait';
import { findAgent } from '../core/agent/find';
import { describeExit } from '../core/attachment';
import type { Attachments } from '../core/attachments';
import type { Client } from '../core/client';
import { openClient } from '../core/connect';
import { type Destination, resolveDestination } from '../core/destination';
import { useAttachments } from '../core/node-attachments';
import { Ports } from '../core/ports';

/** The time limit is by the wall clock, which a timer does not follow through a sleep. So it is checked this often. */
const CLOCK_CHECK_MS = 1000;
/** How long an exit waits to tell the daemon that it has left. */
const CLOSE_MS = 500;
const SIGNALS = ['SIGHUP', 'SIGINT', 'SIGTERM'];

export interface UnattendedChoices {
  destination: Destination;
  /** Undefined leaves it to the settings. */
  agent?: boolean;
  /** Names or ids of sessions that exist now. */
  sessions: string[];
  /** Every session that has all of these, now or later. */
  tags: Record<string, string> | undefined;
  forwards: Forward[];
  forMs: number;
}

function say(text: string): void {
  process.stderr.write(`mux: ${stripControls(text)}\n`);
}

/** Offers the agent to each session that was chosen, as the daemon's listings show it. */
class StandingOffer {
  private readonly attached = new Set<string>();
  /** A name stands for the session that had it at the start, and not for a later one. */
  private namedIds: string[] | undefined;

  constructor(
    private readonly attachments: Attachments,
    private readonly agent: string,
    private readonly choices: UnattendedChoices,
  ) {}

  /** Throws where a session that was named is not in the first listing. */
  update(sessions: SessionInfo[]): void {
    const { tags, destination } = this.choices;
    this.namedIds ??= this.choices.sessions.map((handle) => {
      const found = sessions.find(({ id, name }) => id === handle || name === handle);
      if (found) return found.id;
      const summary = `there is no session ${handle}${onTarget(destination.target)}`;
      throw new Failure('no_such_session', summary, 'start it first, or use --tag for sessions that start later');
    });
    for (const id of this.attached) if (!sessions.some((session) => session.id === id)) this.attached.delete(id);
    for (const session of sessions) {
      const chosen = this.namedIds.includes(session.id) || (tags && hasTags(session, tags));
      if (chosen && !this.attached.has(session.id)) this.attach(session);
    }
  }

  private attach({ id, name }: SessionInfo): void {
    const label = `${formatTarget(this.choices.destination.target)}#${name}`;
    // A pipe that nobody reads would fill up with a line for each session of a fleet, and then block.
    const progress = (text: string) => process.stderr.isTTY && say(text);
    this.attached.add(id);
    this.attachments.add(
      { id, view: { kind: 'none', ...DEFAULT_SIZE }, agent: this.agent, unattended: true },
      {
        attached: (_, resumed) => resumed || progress(`offering your keys to ${label}`),
        notice: (text) => say(`${label}: ${text}`),
        ended: (ending) => 'status' in ending && progress(`${label} ${describeExit(ending.status)}`),
      },
    );
  }
}

/** Resolves at a signal or when the time is up, and rejects when the link cannot be had again. */
export async function runUnattended(choices: UnattendedChoices): Promise<void> {
  const deadline = Date.now() + choices.forMs;
  const { destination, tags, forwards } = choices;
  const { target } = destination;
  const settings = await loadSettings();
  const resolved = resolveDestination(destination, settings);
  const chosen = choices.sessions.length > 0 || tags !== undefined;
  const offers = chosen && (choices.agent ?? hostDefaults(settings, target).agent);
  if (choices.agent && !chosen)
    throw usageFailure('-N -A does not say which sessions get your keys', 'add -s or --tag');
  if (!offers && forwards.length === 0)
    throw usageFailure('-N has nothing to hold', 'give -A with -s or --tag, or -L or -R');
  const agent = offers ? await findAgent(target) : undefined;

  let client: Client | undefined;
  await new Promise<unknown>((resolve, reject) => {
    for (const name of SIGNALS) process.on(name, resolve);
    process.stderr.on('error', () => {});
    setInterval(() => Date.now() >= deadline && resolve(undefined), Math.min(CLOCK_CHECK_MS, choices.forMs));
    client = openClient({
      ...resolved,
      start: choices.sessions.length === 0 || !offers,
      redial: 'lost',
      keepBind: offers,
      firstPrompts: 'terminal',
      onSshMessage: say,
      onNotice: say,
      onState(state) {
        if (state.kind === 'closed') reject(state.failure);
        // Nobody is here to ask for another try.
        if (state.kind === 'reconnecting' && state.reason.code === 'denied') reject(state.reason);
      },
    });
    const ports = new Ports(target, say);
    for (const forward of forwards) ports.add(forward);
    if (forwards.length > 0) client.use(ports);
    const offer = agent && new StandingOffer(useAttachments(client, target), agent, choices);
    client.use({
      connect({ caller, daemon }) {
        if (daemon.readOnly) reject(new Failure('read_only', 'this key is read-only', 'use one that allows more'));
        // An older daemon does not know this request, and exits with its last session.
        caller.call(HOLD, { tags: offer ? tags : undefined }).catch(() => {});
        const onEvent = ({ sessions }: { sessions: SessionInfo[] }) => {
          try {
            if (offer) offer.update(sessions);
          } catch (error) {
            reject(error);
          }
        };
        if (offer) caller.call(WATCH, {}, { onEvent }).catch(() => {});
      },
    });
  }).finally(() => client && within(CLOSE_MS, client.close()));
}
