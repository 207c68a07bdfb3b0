// `mux ls`: asks one daemon or many, all at once, and prints their sessions. It leaves no daemon running where there was none.
import { loadSettings } from '../../../machine/settings';
import { asFailure, EXIT_UNREACHABLE, Failure } from '../../../protocol/failure';
import { DEFAULT_SIZE } from '../../../protocol/fields';
import { formatTarget, LOCAL, onTarget, targetWords } from '../../../protocol/target';
import { stripControls } from '../../../protocol/text';
import { within } from '../../../protocol/wait';
import { wrap } from '../../../terminal/paint/line';
import { withClient } from '../../core/connect';
import { startForEnded } from '../../core/ended';
import { type Destination, daemonKey, daemonLabel, resolveDestination } from '../../core/route/destination';
import { WallStore } from '../../core/wall/store';
import type { Listing } from '../../muxa/api';
import { rowOf } from '../../muxa/row';
import { type DaemonListing, fetchListing } from './listing';
import { formatListings } from './table';

/** With several daemons, each has this long to answer: enough for a login through a distant jump host. */
export const LIST_ANSWER_MS = 4000;

/** The answers that have arrived after this long are printed without waiting for the rest. */
const FIRST_PRINT_MS = 1000;

export interface ListChoices {
  named: Destination[];
  /** Also this machine, and every daemon of the wall file. */
  all: boolean;
}

interface Answer {
  destination: Destination;
  label: string;
  listing?: DaemonListing;
  failure?: Failure;
}

/** When only one daemon is asked, there is no time limit, and ssh may prompt for a password. */
function ask(destination: Destination, alone: boolean): Promise<DaemonListing> {
  const firstPrompts = alone ? 'terminal' : 'none';
  return withClient(
    { ...destination, transport: 'ssh', firstPrompts, start: startForEnded(destination) },
    async (client) => {
      const listing = await within(alone ? Infinity : LIST_ANSWER_MS, fetchListing(client, destination));
      if (listing) return listing;
      const advice = `try \`mux ls ${targetWords(destination.target)}\``;
      throw new Failure('unreachable', `no answer in ${LIST_ANSWER_MS / 1000} s`, advice);
    },
  );
}

/** A failure rejects only where a single daemon was asked for. */
async function askAll({ named, all }: ListChoices): Promise<{ answers: Answer[]; done: Promise<unknown> }> {
  const settings = await loadSettings();
  const remembered = all ? new WallStore((text) => process.stderr.write(`mux: ${text}\n`)).entries() : [];
  const wanted = [...named, ...(all ? [{ target: LOCAL }] : []), ...remembered];
  const resolved = wanted.map((each) => resolveDestination(each, settings));
  const distinct = resolved.filter(
    (each, at) => resolved.findIndex((other) => daemonKey(other) === daemonKey(each)) === at,
  );
  const alone = !all && distinct.length === 1;
  const answers = distinct.map((destination): Answer => ({ destination, label: daemonLabel(destination, distinct) }));
  const asking = answers.map(async (answer) => {
    try {
      answer.listing = await ask(answer.destination, alone);
    } catch (error) {
      if (alone) throw error;
      answer.failure = asFailure(error);
    }
  });
  return { answers, done: Promise.all(asking) };
}

/** Leaves out the sessions that are listed already, since two host names may lead to one daemon. */
function withoutSeen(listing: DaemonListing, seen: Set<string>): DaemonListing {
  const isNew = ({ id }: { id: string }) => !seen.has(id) && seen.add(id);
  return { ...listing, sessions: listing.sessions.filter(isNew), ended: listing.ended.filter(isNew) };
}

/** With `--all`, a host that is down is reported, but does not make the command fail. */
function statusOf(answers: Answer[], { all }: ListChoices): number {
  return !all && answers.some(({ failure }) => failure) ? EXIT_UNREACHABLE : 0;
}

/** With several daemons, each row also has the `target` by which it was reached. */
export async function listAsJson(choices: ListChoices): Promise<{ listing: Listing; status: number }> {
  const { answers, done } = await askAll(choices);
  await done;
  const several = choices.all || answers.length > 1;
  const seen = new Set<string>();
  const where = ({ target }: Destination) => several && { target: formatTarget(target) };
  const sessions = answers.flatMap(({ listing, destination }) =>
    listing
      ? withoutSeen(listing, seen).sessions.map((info) => ({ ...rowOf(info, listing), ...where(destination) }))
      : [],
  );
  const unreachable = answers.flatMap(({ failure, destination }) =>
    failure ? { socket: destination.sock ?? '', ...where(destination), reason: failure.message } : [],
  );
  return { listing: { sessions, unreachable }, status: statusOf(answers, choices) };
}

/** Resolves to the exit status. */
export async function listAsTable(choices: ListChoices, print: (text: string) => Promise<unknown>): Promise<number> {
  const { answers, done } = await askAll(choices);
  const several = choices.all || answers.length > 1;
  const width = process.stdout.columns || DEFAULT_SIZE.cols;
  const seen = new Set<string>();
  let printed = false;
  const printPart = (text: string) => {
    const gap = printed ? '\n' : '';
    printed ||= text !== '';
    return text && print(gap + text);
  };
  const printArrived = () => {
    const listings = answers.flatMap(({ listing, label }) =>
      listing
        ? { ...withoutSeen(listing, seen), damaged: listing.damaged.splice(0), prefix: several ? `${label}#` : '' }
        : [],
    );
    return printPart(formatListings(listings, width, Date.now()));
  };
  if (!(await within(FIRST_PRINT_MS, done))) await printArrived();
  await done;
  await printArrived();
  const down = answers.flatMap(({ label, failure }) =>
    failure ? wrap(stripControls(`${label} cannot be reached: ${failure.message}`), width) : [],
  );
  await printPart(down.map((line) => `${line}\n`).join(''));
  const target = (!several && answers[0]?.destination.target) || LOCAL;
  const command = target.kind === 'local' ? 'mux' : `mux ${targetWords(target)}`;
  if (!printed) await print(`no sessions${onTarget(target)}; \`${command}\` starts one\n`);
  return statusOf(answers, choices);
}
