// The overlays with which mux asks the user something. The next chord cancels either.

import { LineEditor } from '../line-editor';
import { noticeBar, plainBar } from '../styles';
import type { UiState } from '../ui-state';
import { bars, lineOverlay, type Overlay } from './overlay';

/** `onLine` is not called for an empty line, or where the user cancels. Later keys wait for a promise that it returns. */
export function askLine(ui: UiState, label: string, onLine: (line: string) => unknown, texts: string[] = []): void {
  let outcome: unknown;
  const editor = new LineEditor(label, (line) => {
    ui.close((each) => each === overlay);
    if (line?.trim()) outcome = onLine(line.trim());
  });
  const overlay: Overlay = {
    ...lineOverlay(editor, plainBar, texts),
    transient: true,
    press(key) {
      editor.press(key);
      return outcome;
    },
  };
  ui.open(overlay);
}

/** Any key but `y` is a no. A paste is no answer. */
export function askYesOrNo(ui: UiState, question: string, onYes: () => unknown): void {
  const overlay: Overlay = {
    transient: true,
    panel: (width) => bars([`${question} `], width, noticeBar, true),
    press(key) {
      ui.close((each) => each === overlay);
      return /^y$/i.test(key) && onYes();
    },
  };
  ui.open(overlay);
}
