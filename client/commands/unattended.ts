// `mux -N`: offers the ssh agent, gpg and credentials, and forwards ports, with no terminal and no new session.

import { hostDefaults, loadSettings } from '../../machine/settings';
import { Failure, usageFailure } from '../../protocol/failure';
import type { Forward } from '../../protocol/forwarding';
import { HOLD } from '../../protocol/requests';
import { hasTags } from '../../protocol/session';
import { formatTarget, onTarget } from '../../protocol/target';
import { stripControls } from '../../protocol/text';
import { within } from '../../protocol/wait';
import { findAgent } from '../core/agent/find';
import { describeExit } from '../core/attachment/attachment';
import { useAttachments } from '../core/attachment/node-attachments';
import { StandingOffers } from '../core/attachment/standing-offers';
import type { Client } from '../core/client';
import { openClient } from '../core/connect';
import { Directory } from '../core/directory';
import { configuredForwards } from '../core/ports/configured';
import { Ports } from '../core/ports/ports';
import { type Destination, resolveDestination } from '../core/route/destination';
import { OfferedSigning, offersSigning } from '../core/signing/offer';

/** How often `--for` is checked against the wall clock, since a long timer would stop while the machine sleeps. */
const CLOCK_CHECK_MS = 1000;
/** How long an exit waits to tell the daemon that it has left. */
const CLOSE_MS = 500;
const SIGNALS = ['SIGHUP', 'SIGINT', 'SIGTERM'];

export interface UnattendedChoices {
  destination: Destination;
  /** Whether to offer the agent. If undefined, the settings decide. */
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

/** Offers the agent to each session that was chosen, as the daemon's directory lists it. */
class ChosenSessions {
  /** A name stands for the session that had it at the start, and not for a later one. */
  private namedIds: (string | undefined)[] | undefined;
  private readonly offers: StandingOffers;
  private readonly directory: Directory;

  constructor(
    client: Client,
    private readonly agent: string,
    private readonly choices: UnattendedChoices,
    private readonly fail: (failure: Failure) => void,
  ) {
    const { target } = choices.destination;
    // Only to a terminal: an unread pipe would fill up with a line for each session of a fleet, and then block.
    const progress = (text: string) => process.stderr.isTTY && say(text);
    this.offers = new StandingOffers(useAttachments(client, target), (name) => {
      const label = () => `${formatTarget(target)}#${name()}`;
      return {
        attached: (_, resumed) => resumed || progress(`offering your keys to ${label()}`),
        notice: (text) => say(`${label()}: ${text}`),
        ended: (ending) => 'status' in ending && progress(`${label()} ${describeExit(ending.status)}`),
      };
    });
    this.directory = client.use(new Directory('all', () => this.update()));
  }

  /** Fails where a session that was named is not in the first list. */
  private update(): void {
    const { failure, list: { sessions = [] } = {} } = this.directory;
    const { tags, destination, sessions: handles } = this.choices;
    const idOf = (handle: string) => sessions.find(({ id, name }) => id === handle || name === handle)?.id;
    this.namedIds ??= handles.map(idOf);
    const missing = handles[this.namedIds.indexOf(undefined)];
    if (failure || missing !== undefined) {
      const summary = `there is no session ${missing}${onTarget(destination.target)}`;
      this.fail(
        failure ??
          new Failure('no_such_session', summary, 'start it first, or use --tag for sessions that start later'),
      );
      return;
    }
    const { agent, namedIds } = this;
    const chosen = sessions.filter((session) => namedIds.includes(session.id) || (tags && hasTags(session, tags)));
    this.offers.set(chosen.map(({ id, name }) => ({ id, name, kind: 'unattended', agent })));
  }
}

/** Resolves at a signal or when the time is up. Rejects when the link is lost and cannot be restored. */
export async function runUnattended(choices: UnattendedChoices): Promise<void> {
  const deadline = Date.now() + choices.forMs;
  const { destination } = choices;
  const { target } = destination;
  const settings = await loadSettings();
  const resolved = resolveDestination(destination, settings);
  const { agent: setting, gpg, credentials } = hostDefaults(settings, target);
  const chosen = choices.sessions.length > 0 || choices.tags !== undefined;
  const offers = choices.agent ?? (chosen ? setting !== false : setting === 'all');
  // Every session has all of no tags.
  const tags = chosen ? choices.tags : {};
  const ports = new Ports(formatTarget(target), say);
  for (const forward of choices.forwards) void ports.add(forward);
  ports.addMissing(await configuredForwards(settings, target));
  if (!offers && ports.list().length === 0 && !offersSigning({ gpg, credentials })) {
    throw usageFailure('-N has nothing to hold', 'give -A, -L, -R or -D');
  }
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
        // A refused login is final, since nobody is at a terminal to ask for another try.
        if (state.kind === 'reconnecting' && state.reason.code === 'denied') reject(state.reason);
      },
    });
    client.use(ports);
    const signing = { gpg, credentials, host: formatTarget(target), notice: say, unattended: true };
    client.use(new OfferedSigning(signing)).want(true);
    client.use({
      connect({ caller, daemon }) {
        if (daemon.readOnly) reject(new Failure('read_only', 'this key is read-only', 'use one that allows more'));
        caller.call(HOLD, { tags: agent ? tags : undefined }).catch(() => {});
      },
    });
    if (agent) new ChosenSessions(client, agent, { ...choices, tags }, reject);
  }).finally(() => client && within(CLOSE_MS, client.close()));
}
