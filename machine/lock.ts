// A lock between processes, which is released if its holder dies.
import { linkSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf, Failure } from '../protocol/failure';
import { pause } from '../protocol/wait';
import { readText } from './files';
import { identify, isRunning, type ProcessIdentity } from './processes/processes';

/** A lock is held for a few file operations, so a wait lasts this long only if the holder is suspended. */
const WAIT_MAX_MS = 5000;

interface Claim {
  path: string;
  number: number;
  live: boolean;
  holder?: ProcessIdentity;
}

function claimsOn(subject: string): Claim[] {
  const prefix = `${basename(subject)}.lock.`;
  return readdirSync(dirname(subject))
    .filter((name) => name.startsWith(prefix) && /^\d+$/.test(name.slice(prefix.length)))
    .map((name) => {
      const path = join(dirname(subject), name);
      const [, pid, start = ''] = /^([1-9]\d*) (\S*)\n$/.exec(readText(path) ?? '') ?? [];
      const holder = pid ? { pid: Number(pid), start } : undefined;
      return { path, number: Number(name.slice(prefix.length)), holder, live: !!holder && isRunning(holder) };
    });
}

export interface Lock {
  path: string;
  release(): void;
}

/**
 * Takes the lock on `subject`, or returns undefined where a live process other than `sharedWith` holds it. Removing a
 * dead holder's file and creating one's own would be a race. So each holder takes the next number, by a hard link,
 * which only one process can create, and then checks again for other holders.
 */
export function tryLock(subject: string, sharedWith?: number): Lock | undefined {
  const isHeldByOther = (claim: Claim) => claim.live && claim.holder?.pid !== sharedWith;
  const claims = claimsOn(subject);
  if (claims.some(isHeldByOther)) return undefined;
  const { pid, start } = identify();
  const temporary = `${subject}.claim.${pid}`;
  const path = `${subject}.lock.${Math.max(0, ...claims.map(({ number }) => number)) + 1}`;
  try {
    writeFileSync(temporary, `${pid} ${start}\n`, { mode: 0o600 });
    linkSync(temporary, path);
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return undefined;
    throw error;
  } finally {
    rmSync(temporary, { force: true });
  }
  const release = () => rmSync(path, { force: true });
  const others = claimsOn(subject).filter((claim) => claim.path !== path);
  if (others.some(isHeldByOther)) {
    release();
    return undefined;
  }
  // Remove the files of dead holders. An unreadable file was just released, and may belong to another by now.
  for (const claim of others) if (claim.holder && !claim.live) rmSync(claim.path, { force: true });
  return { path, release };
}

/** Runs `action` with the lock on `subject` held. Makes the subject's folder if need be. */
export async function withLock<Value>(subject: string, action: () => Value): Promise<Value> {
  mkdirSync(dirname(subject), { recursive: true, mode: 0o700 });
  const deadline = Date.now() + WAIT_MAX_MS;
  let lock = tryLock(subject);
  while (!lock) {
    if (Date.now() > deadline)
      throw new Failure('busy', `another process has kept ${subject} locked`, 'try again when it is done');
    await pause(5 + Math.random() * 20);
    lock = tryLock(subject);
  }
  try {
    return action();
  } finally {
    lock.release();
  }
}
