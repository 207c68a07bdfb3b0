// Finds the session-bind for a target, so that keys which are limited to a path of hops work as under `ssh -A`.
//
// A bind comes from a login of this machine's own ssh (tap.ts), and never from the daemon: anyone who can reach a host
// can obtain one for it. It does not expire, so it is stored, for logins through a ControlMaster, which send none.
// Wherever it came from, it is used only if known_hosts lists its key for the target. That keeps out a jump host's.
import { join } from 'node:path';
import * as v from 'valibot';
import { readText, writePrivate } from '../../../machine/files';
import { stateFolder } from '../../../machine/folders';
import { ignoringErrors } from '../../../protocol/failure';
import { type SshHost, type Target, targetWords } from '../../../protocol/target';
import { knownReport } from '../../../transport/ssh/config';
import { KnownHosts, knownHostsName } from '../../../transport/ssh/known-hosts';
import { asForwarded, hostKeyOf, throwawayBind } from './session-bind';

const FORMAT = 1;
/** One for each host key. Past it the oldest goes, and comes back with that host's next login. */
export const STORED_MAX = 1024;

const BindFile = v.object({ format: v.literal(FORMAT), binds: v.array(v.string()) });

const bindFile = () => join(stateFolder(), 'binds.json');

/** By host: the bind that was found at its last login, or at its first use. */
const current = new Map<string, Promise<Buffer | undefined>>();
let throwaway: Buffer | undefined;

/** Oldest first. The file is only a cache, so a damaged one reads as empty. */
export function storedBinds(): Buffer[] {
  const file = ignoringErrors(() => v.parse(BindFile, JSON.parse(readText(bindFile()) ?? '')));
  return file?.binds.map((base64) => Buffer.from(base64, 'base64')) ?? [];
}

function store(bind: Buffer): void {
  const stored = storedBinds();
  const key = hostKeyOf(bind);
  if (!key || stored.some((other) => hostKeyOf(other)?.equals(key))) return;
  const binds = [...stored, bind].slice(-STORED_MAX).map((each) => each.toString('base64'));
  writePrivate(bindFile(), `${JSON.stringify({ format: FORMAT, binds })}\n`, { durable: false });
}

async function choose(host: SshHost, tapped: Buffer[]): Promise<Buffer | undefined> {
  const { settings } = await knownReport(host);
  const alias = settings.get('hostkeyalias');
  const principal = alias ?? settings.get('hostname') ?? '';
  const name = knownHostsName(principal, alias ? undefined : settings.get('port'));
  const knownHosts = KnownHosts.read(settings);
  const isOwn = (bind: Buffer) => knownHosts.isKeyOf({ name, principal }, hostKeyOf(bind) ?? Buffer.of(0));
  const fresh = tapped.findLast(isOwn);
  if (fresh) ignoringErrors(() => store(fresh));
  return fresh ?? storedBinds().findLast(isOwn);
}

/** Call it after each login, with what the tap saw. */
export function noteLogin(host: SshHost, tapped: Buffer[]): void {
  const key = targetWords(host);
  const before = current.get(key);
  current.set(
    key,
    choose(host, tapped).then((bind) => bind ?? before),
  );
}

/** Undefined where none can be had. */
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
