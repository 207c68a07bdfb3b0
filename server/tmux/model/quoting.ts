// How tmux writes names and values that have special characters in them.

const ESCAPES = new Map(
  Object.entries({ '\x07': 'a', '\b': 'b', '\t': 't', '\n': 'n', '\v': 'v', '\f': 'f', '\r': 'r', '\\': '\\' }),
);

export const octal = (character: string) => character.charCodeAt(0).toString(8).padStart(3, '0');

/** Control characters and backslashes become escapes, as in C. */
export function escapeControls(text: string): string {
  return text.replace(/[\p{Cc}\\]/gu, (character) => `\\${ESCAPES.get(character) ?? octal(character)}`);
}

/** As `show-options` prints a value, so that it can be read back as one word. */
export function showValue(value: string): string {
  if (value === '') return "''";
  if (/^[#';${}%"~]$/.test(value)) return `\\${value}`;
  const escaped = escapeControls(value).replace(/^~/, '\\~');
  if (/[ #';${}%]/.test(value)) return `"${escaped.replace(/"|\$(?=[A-Za-z_{])/g, '\\$&')}"`;
  return value.includes('"') ? `'${escaped}'` : escaped;
}
