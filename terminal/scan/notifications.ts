// Reads the desktop notifications that programs send: OSC 9 (iTerm2), OSC 777 (urxvt) and OSC 99 (kitty).
import { ATTENTION_TEXT_MAX } from '../../protocol/attention';
import { toText } from '../../protocol/bytes';
import { ignoringErrors } from '../../protocol/failure';

/** ConEmu has numbered commands under OSC 9, which are not notifications. Many programs send 4, a progress bar. */
const CONEMU_COMMAND = /^(\d|1[0-2])(;|$)/;

function joined(title: string, body: string): string | undefined {
  return [title, body].filter(Boolean).join(': ') || undefined;
}

function fromBase64(text: string): string {
  return ignoringErrors(() => toText(Uint8Array.from(atob(text), (each) => each.charCodeAt(0)))) ?? '';
}

export class NotificationReader {
  /** A kitty notification comes in parts that share an id. */
  private parts: { id: string; title: string; body: string } | undefined;

  /** The text of the notification that this OSC completes. */
  read(code: number, data: string): string | undefined {
    if (code === 9) return CONEMU_COMMAND.test(data) ? undefined : data || undefined;
    if (code === 99) return this.readKitty(data);
    const [word, title = '', ...body] = code === 777 ? data.split(';') : [];
    return word === 'notify' ? joined(title, body.join(';')) : undefined;
  }

  private readKitty(data: string): string | undefined {
    const [metadata = '', ...rest] = data.split(';');
    const keys = new Map(metadata.split(':').map((pair) => [pair.charAt(0), pair.slice(2)]));
    const [id, part] = [keys.get('i') ?? '', keys.get('p') ?? 'title'];
    const parts = this.parts?.id === id ? this.parts : { id, title: '', body: '' };
    if (part === 'title' || part === 'body') {
      const payload = keys.get('e') === '1' ? fromBase64(rest.join(';')) : rest.join(';');
      parts[part] = (parts[part] + payload).slice(0, ATTENTION_TEXT_MAX);
    }
    this.parts = keys.get('d') === '0' ? parts : undefined;
    return this.parts ? undefined : joined(parts.title, parts.body);
  }
}
