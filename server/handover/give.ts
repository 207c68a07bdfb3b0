// The old daemon's side of an upgrade. Until its last word, it can take everything back.
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, messageOf } from '../../protocol/failure';
import type { Link } from '../../protocol/link';
import type { Daemon } from '../daemon';
import { type Line, Ready, step } from './line';
import { HANDOVER_FORMAT, saveDaemon, saveSession } from './state';
import { type Installation, Successor } from './successor';

/** How long open agent connections get to finish. A login holds one for a few round trips. */
const AGENT_DRAIN_MS = 3000;

export const UPGRADING = new Failure('upgrading', 'the daemon is being upgraded; try again in a moment');

/** Stops everything that could change the state, and sends the clients away to come back. */
async function freeze(daemon: Daemon, requester: Link): Promise<void> {
  const { sessions, reception, options } = daemon;
  for (const { agent, attachments } of sessions.all()) {
    agent?.hold({ expectOfferer: [...attachments].some(({ offers }) => offers) });
  }
  for (let waited = 0; options.agents.status().open > 0 && waited < AGENT_DRAIN_MS; waited += 10) await sleep(10);
  await daemon.premises.standAside();
  reception.hold();
  for (const session of sessions.all()) session.setFrozen(true);
  const others = [...reception.links.keys()].filter((link) => link !== requester);
  const dismissed = reception.dismiss(UPGRADING, others);
  // QUIC links end with their listener, so their farewell has to leave first.
  if (daemon.gates.some(({ address }) => address.scheme === 'quic')) await dismissed;
}

async function transfer(daemon: Daemon, line: Line): Promise<void> {
  await line.send(saveDaemon(daemon));
  for (const session of daemon.sessions.all()) await line.send(saveSession(session));
  await line.receive(step('loaded'));
  await Promise.all(daemon.gates.map((gate) => gate.close()));
  await line.send({ step: 'bind' });
  await line.receive(step('bound'));
  await line.send({ step: 'serve' });
}

async function takeBack(daemon: Daemon): Promise<void> {
  const { log } = daemon.options;
  await daemon.premises.claim().catch((error) => log.fault('taking the socket back', error));
  for (const gate of daemon.gates) await gate.open().catch((error) => log.note(messageOf(error)));
  daemon.thaw();
}

/** Resolves once the new daemon serves. Call it through `sessions.serially`, so that no session is half made. */
export async function handOver(daemon: Daemon, installation: Installation, requester: Link) {
  const { sessions, options } = daemon;
  let successor: Successor | undefined;
  let frozen = false;
  sessions.holdExits();
  try {
    const masters = sessions.all().map(({ pty }) => pty.handle.fd);
    successor = new Successor(installation, options.socket, masters);
    const { version, formats } = await successor.line.receive(Ready);
    if (!formats.includes(HANDOVER_FORMAT)) throw new Error(`version ${version} cannot read this daemon's state`);
    frozen = true;
    await freeze(daemon, requester);
    await transfer(daemon, successor.line);
    successor.release();
    options.log.note(`handed over to muxd ${version}, process ${successor.pid}`);
    return { pid: successor.pid, version, sessions: masters.length };
  } catch (error) {
    const reason = successor ? await successor.abort(error) : messageOf(error);
    options.log.note(`an upgrade failed: ${reason}`);
    if (frozen) await takeBack(daemon);
    sessions.releaseExits();
    throw new Failure(
      'failed',
      `the new daemon failed (${reason}); the old one goes on, so mend the installation and try again`,
    );
  }
}
