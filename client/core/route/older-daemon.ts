// What a client does about a daemon of an older protocol. It upgrades one on this machine, and refuses any other.
// A daemon of a newer protocol refuses the client itself; see server/link/acceptor.ts.
import { thisDaemon } from '../../../machine/installation';
import { asFailure, Failure, hasTrait } from '../../../protocol/failure';
import { PROTOCOL } from '../../../protocol/messages';
import { UPGRADE } from '../../../protocol/requests';
import { onTarget, type Target, targetWords } from '../../../protocol/target';
import { plural, stripControls } from '../../../protocol/text';
import type { Dial, Route } from '../client';
import type { RouteOptions } from './dial';
import { reportUpgrade } from './upgrade-report';

function tooOld(target: Target, version: string): Failure {
  const summary = `the daemon${onTarget(target)} is mux ${stripControls(version)}, which is too old for this client`;
  const advice =
    target.kind === 'ssh'
      ? `run \`mux install ${targetWords(target)}\`, which keeps its sessions running`
      : 'update mux on its machine, and run `muxd upgrade` there';
  return new Failure('old_daemon', summary, advice);
}

/** The request gets a link of its own, because the client's may be read-only. */
async function upgrade(route: Route, dial: Dial, onNotice = reportUpgrade): Promise<void> {
  const { link, caller, daemon } = await route({ ...dial, self: {}, onOpening: undefined });
  try {
    if (daemon.protocol >= PROTOCOL) return;
    const { version, sessions } = await caller.call(UPGRADE, thisDaemon());
    onNotice(`upgraded the daemon from ${daemon.version} to ${version}, with ${plural(sessions, 'session')} running`);
  } catch (error) {
    // Another client may have asked first. The client dials again after such a failure.
    if (hasTrait(error, 'daemonLeaving')) throw error;
    const summary = `the daemon is mux ${daemon.version}, and could not be upgraded: ${asFailure(error).summary}`;
    throw new Failure('old_daemon', summary, 'its sessions run on, so fix that and try again');
  } finally {
    await link.close();
  }
}

/** A route whose links all speak this client's protocol. */
export function requiringProtocol(route: Route, { target, onNotice }: RouteOptions): Route {
  return async (dial) => {
    for (let upgraded = false; ; upgraded = true) {
      const connection = await route(dial);
      if (connection.daemon.protocol >= PROTOCOL) return connection;
      try {
        if (target.kind !== 'local' || upgraded) throw tooOld(target, connection.daemon.version);
        // This link stays open meanwhile, or a daemon that has no session would exit.
        await upgrade(route, dial, onNotice);
      } finally {
        await connection.link.close();
      }
    }
  };
}
