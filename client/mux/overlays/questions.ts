// The overlays with which mux asks the user something. The next chord cancels the question.

import { latinKey } from '../../../terminal/input/layouts';
import { LineEditor } from '../line-editor';
import { noticeBar, plainBar } from '../styles';
import type { UiState } from '../ui-state';
import { bars, lineOverlay, type Overlay } from './overlay';

/** `onLine` is not called if the line is empty or the user cancels. If it returns a promise, later keystrokes wait. */
export function askLine(ui: UiState, label: string, onLine: (line: string) => unknown, texts: string[] = []): void {
  const editor = new LineEditor(label, (line) => {
    ui.close((each) => each === overlay);
    return line?.trim() && onLine(line.trim());
  });
  const overlay: Overlay = { ...lineOverlay(editor, plainBar, texts), transient: true };
  ui.open(overlay);
}

/** Any keystroke but `y` means no. A paste is ignored. */
export function askYesOrNo(ui: UiState, question: string, onYes: () => unknown): void {
  const overlay: Overlay = {
    transient: true,
    panel: (width) => bars([`${question} `], width, noticeBar, true),
    press(key, latin = latinKey(key)) {
      ui.close((each) => each === overlay);
      return /^y$/i.test(latin) && onYes();
    },
  };
  ui.open(overlay);
}
