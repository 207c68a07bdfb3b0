// The access keys that `muxd listen` has issued. They are stored, so a paired client still gets in after a restart.
import * as v from 'valibot';
import { readUserFile, writePrivate } from '../../machine/files';
import { randomId } from '../../machine/random';
import { asFailure, Failure, failingWith, ignoringErrors } from '../../protocol/failure';
import { parseKey } from '../../protocol/key';
import type { KeyInfo } from '../../protocol/requests';
import { digestOf, keyWithSecret } from './grant';

/** Each run of `muxd listen` issues a key. This allows for a start-up script that runs it daily for ten years. */
export const KEYS_MAX = 4096;

const FORMAT = 1;

const StoredKey = v.looseObject({
  id: v.string(),
  digest: v.string(),
  url: v.string(),
  createdAt: v.number(),
  readOnly: v.boolean(),
  /** The id of the only session that the key gives access to. */
  session: v.optional(v.string()),
});
type StoredKey = v.InferOutput<typeof StoredKey>;

const KeyFile = v.object({ format: v.literal(FORMAT), keys: v.array(StoredKey) });

/** How often a revocation that could not be stored is tried again. */
const STORE_RETRY_MS = 2000;

/** The file is read at each use. It is small, and deleting it then revokes every key at once. */
export class Keyring {
  /** The ids of keys that are revoked, and still in the file. */
  readonly unstored: Set<string>;
  private retry: NodeJS.Timeout | undefined;

  /** `onChange` is called when `unstored` has changed. */
  constructor(
    private readonly path: string,
    unstored: string[] = [],
    private readonly onChange = () => {},
  ) {
    this.unstored = new Set(unstored);
    this.keepTrying();
  }

  list(): KeyInfo[] {
    return this.load().map(({ id, url, createdAt, readOnly, session }) => ({ id, url, createdAt, readOnly, session }));
  }

  /** Returns the new key's secret. */
  issue(terms: Pick<KeyInfo, 'url' | 'readOnly' | 'session'>): string {
    const keys = this.load();
    if (keys.length >= KEYS_MAX) {
      throw new Failure('busy', `there are ${KEYS_MAX} keys already`, ['see ', ['muxd', 'keys'], ', and revoke some']);
    }
    const secret = randomId(32, 'base64url');
    this.save([...keys, { id: randomId(4), digest: digestOf(secret), createdAt: Date.now(), ...terms }]);
    return secret;
  }

  /** A key is good only at the URL that it was issued for. */
  find(secret: string, url: string): KeyInfo | undefined {
    const key = keyWithSecret(this.load(), secret);
    return key?.url === url ? key : undefined;
  }

  /** Takes a key's id, or the key itself. The key stops working at once, even if storing that gives a `failure`. */
  revoke(idOrKey: string): { id: string; failure?: Failure } {
    const keys = this.load();
    const key = idOrKey.includes('.')
      ? keyWithSecret(keys, parseKey(idOrKey).secret)
      : keys.find(({ id }) => id === idOrKey);
    if (!key) throw new Failure('bad_key', 'this daemon has no such key', [['muxd', 'keys'], ' lists their ids']);
    this.unstored.add(key.id);
    try {
      this.store();
      return { id: key.id };
    } catch (error) {
      this.keepTrying();
      this.onChange();
      const summary = `the key no longer works, but that could not be stored: ${asFailure(error).summary}`;
      const advice = 'make room there before the daemon stops, and it stores it by itself';
      return { id: key.id, failure: new Failure('failed', summary, advice) };
    }
  }

  /** Writes the file without the keys that have been revoked. */
  store(): void {
    if (this.unstored.size > 0) this.save(this.load());
  }

  private keepTrying(): void {
    if (this.unstored.size > 0)
      this.retry ??= setInterval(() => ignoringErrors(() => this.store()), STORE_RETRY_MS).unref();
  }

  /** Stops retrying `store`, because after an upgrade only the new daemon may write the file. */
  stopTrying(): void {
    clearInterval(this.retry);
    this.retry = undefined;
  }

  private load(): StoredKey[] {
    const advice = 'repair it, or remove it to revoke them all';
    const text = readUserFile(this.path, (summary, fix) => new Failure('failed', summary, fix));
    return failingWith('failed', `cannot read the keys in ${this.path}`, advice, () =>
      text?.trim() ? v.parse(KeyFile, JSON.parse(text)).keys.filter(({ id }) => !this.unstored.has(id)) : [],
    );
  }

  private save(keys: StoredKey[]): void {
    failingWith('failed', `cannot store the keys in ${this.path}`, 'make room there, and try again', () =>
      writePrivate(this.path, `${JSON.stringify({ format: FORMAT, keys }, null, 2)}\n`),
    );
    if (this.unstored.size === 0) return;
    this.unstored.clear();
    this.stopTrying();
    this.onChange();
  }
}
