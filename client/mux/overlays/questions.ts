// The overlays with which mux asks the user something. The next chord cancels either.

import { LineEditor } from '../line-editor';
import { noticeBar, plainBar } from '../styles';
import type { UiState } from '../ui-state';
import { bars, lineOverlay } from './overlay';

/** `onLine` is not called for an empty line, or where the user cancels. */
export function askLine(ui: UiState, label: string, onLine: (line: string) => void, texts: string[] = []): void {
  const editor = new LineEditor(label, (line) => {
    ui.close(({ transient }) => transient);
    if (line?.trim()) onLine(line.trim());
  });
  ui.open({ ...lineOverlay(editor, plainBar, texts), transient: true });
}

/** Any key but `y` is a no. A paste is no answer. */
export function askYesOrNo(ui: UiState, question: string, onYes: () => unknown): void {
  ui.open({
    transient: true,
    panel: (width) => bars([`${question} `], width, noticeBar, true),
    press(key) {
      ui.close(({ transient }) => transient);
      if (/^y$/i.test(key)) onYes();
    },
  });
}
