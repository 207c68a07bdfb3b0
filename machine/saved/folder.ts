// Finds the folder in which a daemon of this machine saves its sessions. A home folder may be shared between machines,
// so each folder has a file that says whose it is.
//
// No one fact identifies a machine. macOS and many containers have no machine id, clones share one, and a host name may
// change. So two descriptions are of one machine if they have the same id, and:
//
//     the same name       unless both have network cards, and no card in common
//     different names     only if they have an address in common

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { hostname, networkInterfaces } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import { ignoringErrors } from '../../protocol/failure';
import { readJson, writePrivate } from '../files';
import { daemonFile, daemonFiles, runsOnlyElsewhere, shortHash } from '../registry';

export const Machine = v.object({
  format: v.literal(1),
  id: v.string(),
  name: v.string(),
  /** The permanent addresses of its network cards, or on a Mac its hardware UUID. */
  hardware: v.array(v.string()),
  /** The `hardware` addresses that are in use. If `hardware` is empty, the address of each interface that is up. */
  addresses: v.array(v.string()),
});
export type Machine = v.InferOutput<typeof Machine>;

const OWNER_FILE = 'machine';

function readWord(path: string): string {
  return ignoringErrors(() => readFileSync(path, 'latin1').trim()) ?? '';
}

function macUuid(): string[] {
  const { spawnSync }: typeof import('node:child_process') = require('node:child_process');
  const { stdout } = spawnSync('/usr/sbin/ioreg', ['-rd1', '-c', 'IOPlatformExpertDevice'], { encoding: 'utf8' });
  return /"IOPlatformUUID" = "(.+)"/.exec(stdout ?? '')?.slice(1) ?? [];
}

function describeThisMachine(): Machine {
  const base = { format: 1, id: readWord('/etc/machine-id'), name: hostname() } as const;
  if (process.platform === 'darwin') {
    const hardware = macUuid();
    return { ...base, hardware, addresses: hardware };
  }
  const isReal = (address: string) => /[1-9a-f]/.test(address);
  const cards = (ignoringErrors(() => readdirSync('/sys/class/net')) ?? []).map((name) => `/sys/class/net/${name}`);
  const permanent = cards.filter(
    (card) => readWord(`${card}/addr_assign_type`) === '0' && existsSync(`${card}/device`),
  );
  const hardware = permanent.map((card) => readWord(`${card}/address`)).filter(isReal);
  const up = Object.values(ignoringErrors(networkInterfaces) ?? {}).flatMap((each) => each?.[0]?.mac ?? []);
  const addresses = up.filter((mac) => (hardware.length > 0 ? hardware.includes(mac) : isReal(mac)));
  return { ...base, hardware, addresses };
}

export function isSameMachine(recorded: Machine, now: Machine): boolean {
  const overlap = (a: string[], b: string[]) => a.some((address) => b.includes(address));
  if (recorded.id !== now.id) return false;
  if (recorded.name !== now.name) return overlap([...recorded.hardware, ...recorded.addresses], now.addresses);
  return recorded.hardware.length === 0 || now.hardware.length === 0 || overlap(recorded.hardware, now.hardware);
}

/** The folder of this machine's daemon at this socket. It may not exist yet. */
export function savesFolder(socket: string): string {
  const machine = describeThisMachine();
  const named = (...facts: string[]) => daemonFile(socket, `${shortHash(facts.join(' '))}.sessions`);
  const folders = daemonFiles('sessions', socket);
  const own = named(machine.id, machine.name, ...machine.hardware);
  if (folders.includes(own)) return own;
  const isOwn = (folder: string) => {
    const owner = readJson(join(folder, OWNER_FILE), Machine);
    // A folder without an owner file is from a release that named it by the machine id alone. The first claim wins.
    return owner ? isSameMachine(owner, machine) : folder === named(machine.id) && !runsOnlyElsewhere(socket);
  };
  return folders.find(isOwn) ?? own;
}

/** Makes the folder if need be, and records that it is this machine's. */
export function claimSavesFolder(folder: string): void {
  const owner = readJson(join(folder, OWNER_FILE), Machine);
  if (owner?.name !== hostname()) writePrivate(join(folder, OWNER_FILE), `${JSON.stringify(describeThisMachine())}\n`);
}
