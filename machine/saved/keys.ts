// The keys that encrypt what sessions have printed, with AES-256-GCM.
//
// A home folder is backed up, shared and snapshotted, so no key is kept there. A daemon makes one key after each boot,
// and keeps it in a file that the next boot removes. A client on another machine keeps a copy, and hands it back
// afterwards; see client/core/route/output-keys.ts.

import { statfsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { ignoringErrors } from '../../protocol/failure';
import { OutputKey } from '../../protocol/fields';
import { readJson, readText, writePrivate } from '../files';
import { checkPrivateFolder, ensurePrivateFolder, runtimeFolder, userId } from '../folders';
import { emptiesSharedMemory } from '../logind';
import { randomId } from '../random';
import { shortHash } from '../registry';

const KEY_BYTES = 32;
const IV_BYTES = 12;
const TAG_BYTES = 16;
const CIPHER = 'aes-256-gcm';

const TMPFS_MAGIC = 0x01021994;

/** The first key is the one that this boot encrypts with. */
const KeyFile = v.object({ format: v.literal(1), keys: v.array(OutputKey) });

/** Loaded on first use, because it would add milliseconds to the start of every client. */
const crypto = (): typeof import('node:crypto') => require('node:crypto');

/** The name by which files refer to a key. */
export function keyId(key: string): string {
  return crypto().createHash('sha256').update(key).digest('hex').slice(0, 16);
}

/** The places for the key file, the best first. Memory comes before a disk, unless a logout would empty it. */
function keyFiles(savesFolder: string): string[] {
  const inMemory = (path: string) => ignoringErrors(() => statfsSync(path).type) === TMPFS_MAGIC;
  const memory = emptiesSharedMemory() ? '/run/lock' : '/dev/shm';
  const others = inMemory(memory) ? [join(memory, `mux-${userId()}`)] : [];
  const folders = inMemory(runtimeFolder()) ? [runtimeFolder(), ...others] : [...others, runtimeFolder()];
  return folders.map((folder) => join(folder, `${shortHash(savesFolder)}.key`));
}

function readKeyFile(path: string): string[] {
  const read = () => {
    checkPrivateFolder(dirname(path));
    return readJson(path, KeyFile)?.keys;
  };
  return ignoringErrors(read) ?? [];
}

export class OutputKeys {
  private readonly byId = new Map<string, string>();
  private readonly files: string[];

  /** `inherited`: the keys of the daemon before this one, whose key file may have been deleted. */
  constructor(
    private readonly savesFolder: string,
    inherited: string[] = [],
  ) {
    this.files = keyFiles(savesFolder);
    for (const key of [...inherited, ...this.files.flatMap(readKeyFile)]) this.add(key);
    if (this.byId.size === 0) this.add(randomId(KEY_BYTES, 'base64url'));
  }

  get all(): string[] {
    return [...this.byId.values()];
  }

  /** The key that new files are encrypted with. */
  get current(): { id: string; key: string } {
    const [id = '', key = ''] = this.byId.entries().next().value ?? [];
    return { id, key };
  }

  has(id: string): boolean {
    return this.byId.has(id);
  }

  add(key: string): void {
    this.byId.set(keyId(key), key);
  }

  /** Writes the key file, unless it is up to date. Throws where no folder takes it. */
  store(): void {
    const text = `${JSON.stringify({ format: 1, for: this.savesFolder, keys: this.all })}\n`;
    for (const path of this.files) {
      try {
        ensurePrivateFolder(dirname(path));
        if (readText(path) !== text) writePrivate(path, text, { durable: false });
        return;
      } catch (error) {
        if (path === this.files.at(-1)) throw error;
      }
    }
  }

  /** Encrypts with the current key. The result is the IV, the ciphertext and the tag. */
  encrypt(plain: Uint8Array): Buffer {
    const iv = crypto().randomBytes(IV_BYTES);
    const cipher = crypto().createCipheriv(CIPHER, Buffer.from(this.current.key, 'base64url'), iv);
    return Buffer.concat([iv, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  }

  /** Undefined where the key is missing, or the bytes are damaged. */
  decrypt(id: string, bytes: Uint8Array): Buffer | undefined {
    const key = Buffer.from(this.byId.get(id) ?? '', 'base64url');
    return ignoringErrors(() => {
      const decipher = crypto().createDecipheriv(CIPHER, key, bytes.subarray(0, IV_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]);
    });
  }
}
