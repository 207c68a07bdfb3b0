// The picker's preview of one session: a read-only attachment, which resizes nothing and clears no attention.
import type { Size } from '../../../protocol/fields';
import type { Screen } from '../../../protocol/screen';
import { CAPTURE_ENDED } from '../../../protocol/script';
import { recolour } from '../../../terminal/paint/recolour';
import type { Attachment } from '../../core/attachment/attachment';
import type { SessionItem } from './items';

/** The selection must stay this long to be previewed, since a preview wakes an emulator. Key repeat is faster. */
const REST_MS = 40;

export class Preview {
  lines: string[] = [];
  private shown: { id: string; ended: boolean } | undefined;
  private attachment: Attachment | undefined;
  private timer: NodeJS.Timeout | undefined;
  private size: Size = { cols: 1, rows: 1 };

  constructor(private readonly changed: () => void) {}

  show(item: SessionItem | undefined, size: Size): void {
    this.size = size;
    if (item?.id !== this.shown?.id || item?.ended !== this.shown?.ended) {
      this.close();
      this.shown = item && { id: item.id, ended: item.ended };
      if (item) this.timer = setTimeout(() => this.open(item), REST_MS);
    }
    this.attachment?.setView({ kind: 'tile', ...size, focused: false });
  }

  close(): void {
    clearTimeout(this.timer);
    this.attachment?.detach();
    this.attachment = this.shown = undefined;
    this.lines = [];
  }

  private open({ source: { host }, id, ended }: SessionItem): void {
    const { shown } = this;
    const draw = (lines: string[]) => {
      if (this.shown !== shown) return;
      this.lines = lines;
      this.changed();
    };
    if (ended) {
      const drawEnd = ({ lines }: { lines: string[] }) =>
        draw(lines.slice(0, lines.findLastIndex(Boolean) + 1).slice(-this.size.rows));
      host.client.call(CAPTURE_ENDED, { session: id, ansi: true, preview: true }).then(drawEnd, () => {});
    } else {
      const drawScreen = (screen: Screen) => draw(screen.lines.map((line) => recolour(line, 0, screen)));
      const options = { id, readOnly: true, view: { kind: 'tile', ...this.size, focused: false } } as const;
      this.attachment = host.attachments.add(options, { screen: drawScreen, ended() {} });
    }
  }
}
