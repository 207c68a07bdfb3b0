// The commands that ask something of a running daemon.
import type { Client } from '../../client/core/client';
import type { RouteOptions } from '../../client/core/route/dial';
import { thisDaemon, VERSION } from '../../machine/installation';
import { socketPath } from '../../machine/socket';
import { Failure, hasTrait } from '../../protocol/failure';
import * as methods from '../../protocol/requests';
import { LOCAL, parseAddress } from '../../protocol/target';
import { plural } from '../../protocol/text';
import { command, SOCK_FLAG } from '../cli/command';
import { print } from '../cli/main';
import { jsonLine } from '../cli/values';
import { describeKeys, describeStatus } from './describe';

const JSON_FLAG = { help: 'print one JSON object' } as const;

/** For the requests that every protocol has. */
const ANY_PROTOCOL = { acceptsOlder: true };

type LocalOptions = Pick<RouteOptions, 'sock' | 'start' | 'acceptsOlder'>;

async function withLocalClient<Value>(options: LocalOptions, action: (client: Client) => Promise<Value>) {
  const { withClient } = await import('../../client/core/connect');
  return withClient({ target: LOCAL, ...options }, action);
}

function ask<M extends methods.Method>(
  sock: string | undefined,
  method: M,
  params: methods.DraftParams<M>,
  options: LocalOptions = {},
): Promise<methods.Result<M>> {
  return withLocalClient({ sock, ...options }, (client) => client.call(method, params));
}

async function upgrade(client: Client) {
  const { version } = (await client.live()).daemon;
  if (version.localeCompare(VERSION, 'en', { numeric: true }) <= 0) return client.call(methods.UPGRADE, thisDaemon());
  throw new Failure('old_client', `the daemon is mux ${version}, which is newer than this ${VERSION}`, 'update mux');
}

/** Has the daemon stay without sessions, after an upgrade if it is too old. Resolves with false where none runs. */
export async function keepRunningDaemon(socket: string): Promise<boolean> {
  try {
    await ask(socket, methods.STAY, {});
    return true;
  } catch (error) {
    if (hasTrait(error, 'noDaemon')) return false;
    throw error;
  }
}

export const ADMIN_COMMANDS = [
  command({
    name: 'status',
    usage: '[--json]',
    summary: 'describe the daemon and its sessions; exit 1 where none runs',
    flags: { sock: SOCK_FLAG, json: JSON_FLAG },
    async run({ flags }) {
      const status = await ask(flags.sock, methods.STATUS, {});
      return print(flags.json ? jsonLine(status) : describeStatus(status));
    },
  }),
  command({
    name: 'listen',
    usage: '[--read-only [-s SESSION]] URL',
    summary: 'listen at a ws://, wss:// or quic:// URL, and print a new key for it',
    flags: {
      sock: SOCK_FLAG,
      'read-only': { help: 'the key is good for watching only' },
      session: { short: 's', value: 'SESSION', help: 'the key is good for this session only', completes: 'session' },
    },
    operands: [1, 1],
    async run({ flags, operands: [url = ''] }) {
      const { port } = parseAddress(url);
      const params = { url, readOnly: flags['read-only'], session: flags.session };
      const reply = await ask(flags.sock, methods.LISTEN, params, { start: flags.session === undefined });
      if (port === 0) process.stderr.write(`muxd: listening at ${reply.url}\n`);
      return print(`${reply.key}\n`);
    },
  }),
  command({
    name: 'unlisten',
    usage: 'URL',
    summary: 'stop listening at a URL; its keys stay good for the next time',
    flags: { sock: SOCK_FLAG },
    operands: [1, 1],
    async run({ flags, operands: [url = ''] }) {
      parseAddress(url);
      await ask(flags.sock, methods.UNLISTEN, { url });
    },
  }),
  command({
    name: 'keys',
    usage: '[--json]',
    summary: 'list the keys that `muxd listen` has issued',
    flags: { sock: SOCK_FLAG, json: JSON_FLAG },
    async run({ flags }) {
      const reply = await ask(flags.sock, methods.KEYS, {}, { start: true });
      return print(flags.json ? jsonLine(reply) : describeKeys(reply.keys));
    },
  }),
  command({
    name: 'revoke',
    usage: 'ID',
    summary: 'forget a key, and close the links that use it',
    flags: { sock: SOCK_FLAG },
    operands: [1, 1],
    async run({ flags, operands: [id = ''] }) {
      await ask(flags.sock, methods.REVOKE, { id }, { start: true });
    },
  }),
  command({
    name: 'upgrade',
    usage: '',
    summary: 'replace the daemon with this version, while every shell runs on',
    flags: { sock: SOCK_FLAG },
    async run({ flags }) {
      const { version, pid, sessions } = await withLocalClient({ sock: flags.sock, ...ANY_PROTOCOL }, upgrade);
      return print(`muxd ${version} took over ${plural(sessions, 'session')}, as process ${pid}\n`);
    },
  }),
  command({
    name: 'stop',
    usage: '',
    summary: 'end every session, and the daemon',
    flags: { sock: SOCK_FLAG },
    async run({ flags }) {
      // When this runs inside one of the sessions, it is sent SIGHUP too.
      process.on('SIGHUP', () => {});
      const { sessions } = await ask(flags.sock, methods.STOP, {}, ANY_PROTOCOL);
      return print(`stopped the daemon, and ended ${plural(sessions, 'session')}\n`);
    },
  }),
  command({
    name: 'log',
    usage: '',
    summary: "print the daemon's log, also after it has gone",
    flags: { sock: SOCK_FLAG },
    async run({ flags }) {
      const socket = socketPath(flags.sock);
      const text = (await import('../../server/log')).readLog(socket);
      if (!text) throw new Failure('no_daemon', `no daemon has run at ${socket}, so there is no log`, 'check --sock');
      return print(text);
    },
  }),
];
