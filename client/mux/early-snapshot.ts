// Draws a local session before the rest of the client has loaded.
//
// Loading the client takes as long as everything else in an attach, and a terminal needs as long again for a full history.
// So `mux` first asks for the snapshot alone, on a link of its own, and the terminal draws it while the client loads:
//
//     ask > raw mode > write the snapshot > load the client > attach, from the snapshot's offset
//
// The attach is then like a redial's, and the daemon deals with whatever has changed in between. Raw mode comes before the
// drawing, so that a keystroke at the new prompt waits in the terminal unchanged.
import { hostDefaults, type Settings } from '../../machine/settings';
import { socketPath } from '../../machine/socket';
import type { EARLY_SNAPSHOT, EarlySnapshot } from '../../protocol/early-snapshot';
import type { Size } from '../../protocol/fields';
import type { Place } from '../../protocol/messages';
import { Condition, pause, within } from '../../protocol/wait';
import { firstSnapshot } from '../../terminal/paint/first-snapshot';
import { beginFirstRequest } from '../core/first-request';
import type { AttachChoices } from './first-dial';
import { enterRawMode, terminalSize } from './screen/tty';
import { holdFatalSignals } from './signals';

/** A daemon that has said hello and then takes longer than this is busy, so the attach goes ahead without the snapshot. */
export const ANSWER_MS = 1000;

/** How long the snapshot is written before the client loads. A slower terminal gets the rest afterwards. */
const WRITE_MS = 20;

/** The terminal is in raw mode and has been sent this snapshot. Fatal signals are held until `releaseSignals`. */
export interface DrawnSnapshot extends EarlySnapshot {
  size: Size;
  releaseSignals(): void;
}

/** Whoever sees a session may count on its keys and its ports, so a client that brings those attaches before it draws. */
function drawsEarly({ destination: { target }, ...choices }: AttachChoices, settings: Settings): boolean {
  const { agent, forward = [], gpg, credentials } = hostDefaults(settings, target);
  const brings = (choices.agent ?? agent) || gpg || credentials || forward.length + choices.forwards.length > 0;
  const joins = choices.create !== 'always' && !choices.command && !choices.readOnly;
  return target.kind === 'local' && joins && !brings && !settings.status;
}

/** Resolves once the request is on its way, to a function that draws the snapshot if the daemon has one. */
export async function requestEarlySnapshot(
  choices: AttachChoices,
  { settings, place }: { settings: Settings; place: Place },
): Promise<(() => Promise<DrawnSnapshot | undefined>) | undefined> {
  if (!drawsEarly(choices, settings)) return undefined;
  const { destination, session: name } = choices;
  const size = terminalSize();
  const greeted = new Condition();
  const late = greeted.next().then(() => pause(ANSWER_MS));
  // The method is only a type here, since its schemas would take as long to load as the request takes.
  const request = await beginFirstRequest<typeof EARLY_SNAPSHOT>(
    socketPath(destination.sock),
    { method: 'early_snapshot', params: { name, size, ...place } },
    { repeatable: true, onHello: () => greeted.notify() },
  );
  return async () => {
    const answer = await Promise.race([request?.answer, late]);
    const snapshot = answer && 'result' in answer ? answer.result.snapshot : undefined;
    if (!snapshot) return undefined;
    const releaseSignals = holdFatalSignals();
    enterRawMode();
    await within(
      WRITE_MS,
      new Promise((written) => process.stdout.write(firstSnapshot(snapshot.bytes, size), written)),
    );
    return { ...snapshot, size, releaseSignals };
  };
}
