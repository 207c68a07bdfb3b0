// muxweb: serves the wall to a browser on this machine.
import { once } from 'node:events';
import { findAgent } from '../client/core/agent/find';
import { resolveDestination } from '../client/core/route/destination';
import { prefixOf } from '../client/prefix';
import type { HostOptions } from '../client/web/hub/host';
import { loadSettings, type Settings } from '../machine/settings';
import { EXIT_UNREACHABLE, messageOf, usageFailure } from '../protocol/failure';
import { formatTarget, LOCAL, parseTarget, type Target } from '../protocol/target';
import { stripControls } from '../protocol/text';
import { command, SOCK_FLAG } from './cli/command';
import { main, print } from './cli/main';
import { SSH_FLAGS, targetsWith } from './cli/ssh-flags';

function warn(text: string): undefined {
  process.stderr.write(`muxweb: ${stripControls(text)}\n`);
}

function parsePort(text = '0'): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  throw usageFailure(`"${text}" is not a port`, 'write a number up to 65535');
}

/** A target that is named twice is shown once. */
function parseTargets(words: string[]): Target[] {
  const targets = words.length > 0 ? words.map((word) => parseTarget(word)) : [LOCAL];
  return [...new Map(targets.map((target) => [formatTarget(target), target])).values()];
}

/** Only -A offers the agent here. A host's `agent` setting gives consent for terminals, and not for a browser. */
async function hostOptions(target: Target, settings: Settings, flags: { agent: boolean; sock?: string }) {
  const options: HostOptions = resolveDestination({ target, sock: flags.sock }, settings);
  try {
    if (flags.agent) options.agent = await findAgent(target);
  } catch (error) {
    warn(messageOf(error));
    options.whyNoAgent = `muxweb ${messageOf(error)}, and run muxweb again`;
  }
  return options;
}

const serve = command({
  name: '',
  usage: '[-A] [--port N] [--sock VALUE] [TARGET]...',
  summary: 'serve the page',
  flags: {
    agent: { short: 'A', help: 'offer your ssh agent to each session while you have it open to work in' },
    port: { value: 'N', help: 'the loopback port to listen on (default: a free one)' },
    sock: SOCK_FLAG,
    ...SSH_FLAGS,
  },
  operands: [0, Infinity],
  completes: 'target',
  async run({ flags, operands }) {
    const port = parsePort(flags.port);
    const targets = targetsWith(flags, parseTargets(operands));
    const settings = await loadSettings();
    const hosts = await Promise.all(targets.map((target) => hostOptions(target, settings, flags)));
    const { Hub } = await import('../client/web/hub/hub');
    const hub = new Hub({ port, hosts, settings: { prefix: prefixOf(settings), history: settings.history }, warn });
    const stopped = Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => once(process, signal)));
    await print(`${await hub.start()}\n`);
    await stopped;
    await hub.stop();
  },
});

main({
  name: 'muxweb',
  summary: 'the wall in a browser; prints the URL to open',
  commands: [serve],
  examples: [
    ['muxweb', "show this machine's sessions"],
    ['muxweb local box me@build', 'show those of three hosts on one wall'],
    ['muxweb -A box', 'let the session that you work in use your ssh keys'],
    ['muxweb --port 7681', 'a fixed port, to reach through `ssh -L 7681:127.0.0.1:7681`'],
  ],
  failureStatus: EXIT_UNREACHABLE,
});
