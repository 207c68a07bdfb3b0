// Finds the session-bind for a target, so that keys which are limited to a path of hops work as under `ssh -A`.
//
// A bind is copied from a login by this machine's own ssh (tap.ts). It never comes from the daemon, because anyone who
// can reach a host can obtain a bind for it. A bind does not expire, so it is stored for later logins through a
// ControlMaster, which send none. A jump host's ssh may send a bind too, and the stored ones are of many hosts, so the
// target's is told by its host key, which ssh must trust for the target.

import { join } from 'node:path';
import * as v from 'valibot';
import { readJson, writePrivate } from '../../../machine/files';
import { stateFolder } from '../../../machine/folders';
import { ignoringErrors } from '../../../protocol/failure';
import { type SshHost, type Target, targetWords } from '../../../protocol/target';
import { isProxied, knownReport, type SshSettings } from '../../../transport/ssh/config';
import { KnownHosts, knownHostsName } from '../../../transport/ssh/known-hosts';
import { knownHostsCommand, runKnownHostsCommand } from '../../../transport/ssh/known-hosts-command';
import { asForwarded, hostKeyOf, throwawayBind } from './session-bind';

const FORMAT = 1;
/** Stored binds, one for each host key. Past the limit the oldest is dropped, until that host's next login. */
export const STORED_MAX = 1024;

/** Runs of a KnownHostsCommand for one login. A command that is given the key must run once for each stored bind. */
const COMMAND_RUNS_MAX = 64;

const BindFile = v.object({ format: v.literal(FORMAT), binds: v.array(v.string()) });

const bindFile = () => join(stateFolder(), 'binds.json');

/** Each host's bind, as chosen at its last login or when this process first needed it. */
const current = new Map<string, Promise<Buffer | undefined>>();
let throwaway: Buffer | undefined;

/** Oldest first. The file is only a cache, so a damaged one reads as empty. */
export function storedBinds(): Buffer[] {
  return readJson(bindFile(), BindFile)?.binds.map((base64) => Buffer.from(base64, 'base64')) ?? [];
}

function store(bind: Buffer): void {
  const stored = storedBinds();
  const key = hostKeyOf(bind);
  if (!key || stored.some((other) => hostKeyOf(other)?.equals(key))) return;
  const binds = [...stored, bind].slice(-STORED_MAX).map((each) => each.toString('base64'));
  writePrivate(bindFile(), `${JSON.stringify({ format: FORMAT, binds })}\n`, { durable: false });
}

/** Returns a test of whether ssh trusts a key for the host, by the rules of `check_host_key` in its sshconnect.c. */
function trustIn(host: SshHost, settings: SshSettings): (key: Buffer) => Promise<boolean> {
  const alias = settings.get('hostkeyalias');
  const principal = alias ?? settings.get('hostname') ?? '';
  // ssh tries the name without the port if it knows no key under the name with it.
  const names = new Set(
    [alias ? undefined : settings.get('port'), undefined].map((port) => knownHostsName(principal, port)),
  );
  const files = KnownHosts.read(settings);
  const outputs = new Map<string, string>();
  const outputOf = async (command: string[]) => {
    const line = command.join('\0');
    if (line && !outputs.has(line) && outputs.size < COMMAND_RUNS_MAX)
      outputs.set(line, await runKnownHostsCommand(command));
    return outputs.get(line) ?? '';
  };
  return async (key) => {
    for (const name of names) {
      const knownHosts = files.with(await outputOf(knownHostsCommand(host.destination, settings, name, key)));
      if (knownHosts.isKeyOf({ name, principal }, key)) return true;
      if (knownHosts.hasEntry(name)) return false;
    }
    return false;
  };
}

async function choose(host: SshHost, tapped: Buffer[]): Promise<Buffer | undefined> {
  const { settings } = await knownReport(host);
  const trusts = trustIn(host, settings);
  const latestTrusted = async (binds: Buffer[]) => {
    for (const bind of [...binds].reverse()) {
      const key = hostKeyOf(bind);
      if (key && (await trusts(key).catch(() => false))) return bind;
    }
    return undefined;
  };
  // A login with no jump host binds only to the target, however ssh came to accept that key.
  const fresh = tapped.length === 1 && !isProxied(settings) ? tapped[0] : await latestTrusted(tapped);
  if (fresh) ignoringErrors(() => store(fresh));
  return fresh ?? latestTrusted(storedBinds());
}

/** Call this after each login, with the binds that the tap copied. */
export function noteLogin(host: SshHost, tapped: Buffer[]): void {
  const key = targetWords(host);
  const before = current.get(key);
  const chosen = choose(host, tapped).then((bind) => bind ?? before);
  current.set(key, chosen);
}

/** The bind from a real login to the target, or undefined if there is none. */
export async function realBind(target: Target): Promise<Buffer | undefined> {
  if (target.kind !== 'ssh') return undefined;
  if (!current.has(targetWords(target))) noteLogin(target, []);
  return current.get(targetWords(target));
}

export async function bindFor(target: Target): Promise<Buffer> {
  const bind = await realBind(target);
  if (bind) return asForwarded(bind);
  throwaway ??= throwawayBind();
  return throwaway;
}
