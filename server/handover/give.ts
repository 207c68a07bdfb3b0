// The old daemon's side of an upgrade. Until its last word, it can take everything back.
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, messageOf } from '../../protocol/failure';
import type { Link } from '../../protocol/link';
import type { Listener } from '../access/listener';
import type { Daemon } from '../daemon';
import { type HandoverChannel, Ready, step } from './channel';
import { freeze, thaw } from './freeze';
import { HANDOVER_FORMAT, saveDaemon, saveSession } from './state';
import { type Installation, Successor } from './successor';

/** How often a listener whose port was taken during a failed upgrade tries to have it back. */
const REOPEN_MS = 1000;

async function transfer(daemon: Daemon, channel: HandoverChannel): Promise<void> {
  await channel.send(saveDaemon(daemon));
  for (const session of daemon.sessions.all()) await channel.send(saveSession(daemon, session));
  await channel.receive(step('loaded'));
  await Promise.all(daemon.gates.map((gate) => gate.close()));
  await channel.send({ step: 'bind' });
  await channel.receive(step('bound'));
  await channel.send({ step: 'serve' });
}

async function keepOpening(daemon: Daemon, gate: Listener): Promise<void> {
  for (let open = false; !open; ) {
    await sleep(REOPEN_MS, undefined, { ref: false });
    if (!daemon.gates.includes(gate)) return;
    open =
      daemon.serving &&
      (await gate.open().then(
        () => true,
        () => false,
      ));
  }
}

async function takeBack(daemon: Daemon): Promise<void> {
  const { log } = daemon.options;
  await daemon.files.lookAfter();
  for (const gate of daemon.gates) {
    await gate.open().catch((error) => {
      log.note(messageOf(error));
      void keepOpening(daemon, gate);
    });
  }
  thaw(daemon);
}

/** Resolves once the new daemon serves. Call it through `sessions.serially`, so that no session is half made. */
export async function handOver(daemon: Daemon, installation: Installation, requester: Link) {
  const { sessions, options } = daemon;
  let successor: Successor | undefined;
  let frozen = false;
  await sessions.killsFinished();
  sessions.holdExits();
  try {
    const masters = sessions.all().map(({ pty }) => pty.handle.fd);
    successor = new Successor(installation, options.socket, masters);
    const { version, formats } = await successor.channel.receive(Ready);
    if (!formats.includes(HANDOVER_FORMAT)) throw new Error(`version ${version} cannot read this daemon's state`);
    frozen = true;
    await freeze(daemon, requester);
    await transfer(daemon, successor.channel);
    successor.release();
    options.log.note(`handed over to muxd ${version}, process ${successor.pid}`);
    return { pid: successor.pid, version, sessions: masters.length };
  } catch (error) {
    const reason = successor ? await successor.abort(error) : messageOf(error);
    options.log.note(`an upgrade failed: ${reason}`);
    if (frozen) await takeBack(daemon);
    sessions.releaseExits();
    throw new Failure('failed', `the new daemon failed (${reason})`, 'the old one goes on, so mend that and try again');
  }
}
