// Turns what a program printed on a terminal back into the text that it wrote.

/** CSI; OSC, DCS and the other strings; then any shorter escape sequence. */
const SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)?|[ -/]*[0-~])/g;

/** Undoes the terminal driver's CRLF. Unless `ansi` is set, escape sequences go too. */
export function plainText(printed: string, { ansi = false } = {}): string {
  const text = printed.replaceAll('\r\n', '\n');
  return ansi ? text : text.replace(SEQUENCE, '');
}
