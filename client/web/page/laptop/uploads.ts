// Uploads the files that the user drops, pastes or picks, and pastes their paths into the session that was open then.
import { Failure, messageOf } from '../../../../protocol/failure';
import { keyOf, PASTE_PATH, type SessionRef, UPLOAD_FILE } from '../../messages';
import { find } from '../dom';
import type { HubConnection } from '../hub-connection';
import { showLastingNotice, showNotice } from '../status/notices';
import { runTransfer } from './transfer';

const UNREADABLE = new Failure('failed', 'the browser cannot read it', 'check its permissions');

export interface UploadContext {
  hub: HubConnection;
  /** The open session, if the user may type there. */
  target(): SessionRef | undefined;
}

export class PageUploads {
  private readonly picker = find<HTMLInputElement>('#upload-files');
  /** Files go one at a time, so that their paths keep their order. */
  private queue = Promise.resolve();
  /** The keys of the sessions whose latest input is a pasted path. */
  private readonly endInPath = new Set<string>();

  constructor(private readonly context: UploadContext) {
    this.picker.addEventListener('change', () => {
      this.add([...(this.picker.files ?? [])]);
      this.picker.value = '';
    });
    // A file that is dropped anywhere else would replace the page.
    addEventListener('dragover', (event) => event.dataTransfer?.types.includes('Files') && event.preventDefault());
    addEventListener('drop', (event) => this.onDrop(event));
  }

  pick(): void {
    this.picker.click();
  }

  /** Call it when the user types into the session. */
  typed(session: SessionRef): void {
    this.endInPath.delete(keyOf(session));
  }

  add(files: File[]): void {
    const session = this.context.target();
    if (!session) return void showNotice('Nothing was uploaded; open a session that you can type in first');
    const cancel = new AbortController();
    this.queue = this.queue.then(async () => {
      for (const file of files) if (!cancel.signal.aborted) await this.upload(session, file, cancel);
    });
  }

  private onDrop(event: DragEvent): void {
    const { files = [], items = [] } = event.dataTransfer ?? {};
    if (files.length === 0) return;
    event.preventDefault();
    if ([...items].some((item) => item.webkitGetAsEntry()?.isDirectory))
      showNotice('Nothing was uploaded, since the page takes no folders; drop the files, or an archive of them');
    else this.add([...files]);
  }

  /** It never rejects. */
  private async upload(session: SessionRef, file: File, cancel: AbortController): Promise<void> {
    const { hub } = this.context;
    const [{ name, size }, { signal }] = [file, cancel];
    let path: string | undefined;
    try {
      await file
        .slice(0, 1)
        .arrayBuffer()
        .catch(() => Promise.reject(UNREADABLE));
      ({ path } = await runTransfer(cancel, {
        call: (options) => hub.call(UPLOAD_FILE, { host: session.host, name, size }, options),
        // If this fails, the hub says why.
        use: (ticket) => void fetch(ticket, { method: 'PUT', body: file, signal }).catch(() => {}),
      }));
      const followsPath = this.endInPath.has(keyOf(session));
      // The user may see the path, and type behind it, before the reply has come.
      this.endInPath.add(keyOf(session));
      await hub.call(PASTE_PATH, { ...session, path, followsPath });
      const now = this.context.target();
      if (!now || keyOf(now) !== keyOf(session)) showNotice(`Uploaded "${name}", and pasted its path into its session`);
    } catch (error) {
      const why = messageOf(error);
      if (path) showLastingNotice(`Uploaded to ${path}, but the path was not pasted: ${why}`);
      else if (!signal.aborted) showLastingNotice(`"${name}" was not uploaded: ${why}`);
    }
  }
}
