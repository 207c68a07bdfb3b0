// Runs a request of the hub that moves a file, and shows its progress with a button that cancels it.
import type { TransferNews } from '../../messages';
import { find, fromTemplate, onClick, setText } from '../dom';

export interface TransferSteps<Value> {
  call(options: { signal: AbortSignal; onEvent(news: TransferNews): void }): Promise<Value>;
  /** Makes the HTTP request that carries the file. */
  use(ticket: string, name: string): void;
}

/** The button aborts `cancel`, and this then rejects. */
export async function runTransfer<Value>(cancel: AbortController, { call, use }: TransferSteps<Value>): Promise<Value> {
  const row = fromTemplate('#transfer-template');
  onClick('button', () => cancel.abort(), row);
  try {
    return await call({
      signal: cancel.signal,
      onEvent(news) {
        if ('ticket' in news) return use(news.ticket, news.name);
        setText(find('span', row), news.progress);
        if (!row.isConnected) find('#messages').append(row);
      },
    });
  } finally {
    row.remove();
  }
}
