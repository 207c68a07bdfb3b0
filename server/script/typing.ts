// Types into a session.
import { toBytes } from '../../protocol/bytes';
import type { Session } from '../session/session';

/** In one write, so that nothing else can come between the text and its Enter. */
export function type(session: Session, text: string, { paste = false, enter = false } = {}): void {
  const body = paste && session.model.pasteMode ? `\x1b[200~${text}\x1b[201~` : text;
  session.write(toBytes(enter ? `${body}\r` : body));
}
