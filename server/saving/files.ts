// Writes and erases the files of saved sessions, off the event loop and in order for each session.
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { generationsOf, type SessionRecord, savePath } from '../../machine/session-records';
import { codeOf, messageOf } from '../../protocol/failure';
import { Condition } from '../../protocol/wait';
import type { Log } from '../log';
import { SerialQueue } from '../serial-queue';

/** Sessions that are written at once. Each may hold a whole history in memory, and Node has four threads for files. */
const QUEUES = 3;

export async function writeAndSync(path: string, flags: string | number, content?: Uint8Array | string): Promise<void> {
  const file = await open(path, flags, 0o600);
  try {
    if (content !== undefined) await file.writeFile(content);
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Whenever the power is cut, the file or the generation before it is whole. */
export async function replaceFile(path: string, content: Uint8Array | string): Promise<void> {
  const temporary = `${path}.new`;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  try {
    await writeAndSync(temporary, 'w', content);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
  await rename(...generationsOf(path)).catch((error) => codeOf(error) === 'ENOENT' || Promise.reject(error));
  await rename(temporary, path);
  await writeAndSync(dirname(path), 'r');
}

export class SaveFiles {
  /** Actions that have not finished. */
  pending = 0;
  private readonly queues = Array.from({ length: QUEUES }, () => new SerialQueue());
  private readonly progress = new Condition();
  private lastProblem = '';

  constructor(
    readonly folder: string,
    private readonly log: Log,
    private readonly onIdle: () => void,
  ) {}

  path(id: string, kind: 'json' | 'output'): string {
    return savePath(this.folder, id, kind);
  }

  /** Runs after all that has been asked for this session so far. */
  run<Value>(id: string, action: () => Promise<Value>): Promise<Value> {
    const queue = this.queues[id.charCodeAt(0) % QUEUES] as SerialQueue;
    this.pending++;
    return queue.run(action).finally(() => {
      if (--this.pending > 0) return;
      this.progress.notify();
      this.onIdle();
    });
  }

  /** As `run`, but a failure is logged, since it must stop no session. Resolves with whether it succeeded. */
  attempt(id: string, action: () => Promise<unknown>): Promise<boolean> {
    return this.run(id, action).then(
      () => true,
      (error) => {
        const problem = codeOf(error) ?? messageOf(error);
        if (problem !== this.lastProblem) this.log.note(`cannot save sessions in ${this.folder}: ${messageOf(error)}`);
        this.lastProblem = problem;
        return false;
      },
    );
  }

  idle(): Promise<void> {
    return this.progress.until(() => this.pending === 0);
  }

  /** Call it, and `remove`, from inside an action. */
  writeRecord(record: SessionRecord): Promise<void> {
    return replaceFile(this.path(record.id, 'json'), `${JSON.stringify(record)}\n`);
  }

  async remove(id: string, kinds: ('json' | 'output')[] = ['output', 'json']): Promise<void> {
    for (const kind of kinds) {
      const [path, older] = generationsOf(this.path(id, kind));
      for (const each of [`${path}.new`, older, path]) await rm(each, { force: true });
    }
  }
}
