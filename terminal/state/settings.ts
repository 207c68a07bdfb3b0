// Settings of the real terminal that the emulator has no use for, such as a tab's colour. mux keeps the sequence that
// made each, to restore it in a snapshot, and the sequence that undoes it, for when the session goes out of sight.
import { toText } from '../../protocol/bytes';
import { stripControls } from '../../protocol/text';
import { CSI, OSC, ST } from '../codes';
import type { Sequence } from '../sequence';

/** Far more than a shell, its prompt and an editor set together. Past it, the oldest setting is forgotten. */
export const SETTINGS_MAX = 512;

/** The longest command that is restored. A longer one is only undone. */
export const SETTING_LENGTH_MAX = 256;

export interface Setting {
  /** Empty for a setting that is not restored. */
  set: string;
  reset: string;
}

/** By the setting's name, from the oldest to the newest. */
export type Settings = Map<string, Setting>;

/**
 * The pattern of a setting's text, and the text that resets it, with `$1` for the pattern's first group. What the
 * pattern matches is the setting's name, so it leaves out the value.
 */
type Rule = [name: RegExp, reset: string];

const COMMANDS: Record<number, Rule[]> = {
  // iTerm2's tab colour.
  6: [[/^1;bg;(red|green|blue|\*);/, '6;1;bg;*;default']],
  // kitty's colours.
  21: [[/^(\w{1,32})(?==|$)/, '21;$1']],
  // xterm's font, and Konsole's names for two of iTerm2's settings.
  50: [
    [/^SetProfile=/, '50;SetProfile='],
    [/^CursorShape=/, '50;CursorShape=0'],
    [/^(?=[^=]+$)/, '50;#0'],
  ],
  // foot's application id.
  176: [[/^/, '176;']],
  1337: [
    [/^(SetProfile|SetBadgeFormat|SetBackgroundImageFile|RemoteHost|SetUserVar=[\w.-]{1,64})=/, '1337;$1='],
    [/^CursorShape=/, '1337;CursorShape=0'],
    [/^HighlightCursorLine=/, '1337;HighlightCursorLine=no'],
    [/^SetColors=tab=/, '1337;SetColors=tab=default'],
    [/^SetColors=fg=/, '110'],
    [/^SetColors=bg=/, '111'],
    [/^SetColors=curbg=/, '112'],
    [/^SetColors=(br_)?(black|red|green|yellow|blue|magenta|cyan|white)=/, '104'],
  ],
};
const KITTY_COLOURS = 21;

/** By the sequence's name. The patterns are of its parameters. */
const SEQUENCES: Record<string, Rule> = {
  // Whether shift with the mouse goes to the program, and when the pointer is hidden.
  '[>s': [/^/, '>0s'],
  '[>p': [/^/, '>1p'],
  // How keys are encoded. modifyOtherKeys, which is resource 4, is an input mode of its own.
  '[>m': [/^([0-35-7])(?=;|$)/, '>$1m'],
  '[>f': [/^(\d)(?=;|$)/, '>$1f'],
  // How titles are encoded, the keyboard's lights, and the reports of DEC's locator.
  '[>t': [/^/, '>T'],
  '[q': [/^/, '0q'],
  "['z": [/^/, "0'z"],
};

/** These would make a terminal unusable for mux too, so they are undone and never restored. */
const HARMFUL: Record<string, string> = {
  // A locked keyboard, local echo, replies in 8-bit controls, and text in Latin-1.
  [`${CSI}2h`]: `${CSI}2l`,
  [`${CSI}12l`]: `${CSI}12h`,
  '\x1b G': '\x1b F',
  '\x1b%@': '\x1b%G',
};

export const SETTING_SEQUENCES = new Set([...Object.keys(SEQUENCES), '[h', '[l', ' F', ' G', '%@', '%G']);

/** `sent` is the program's sequence. If it is the reset, it takes away every setting that has that reset. */
function change(settings: Settings, name: string, sent: string, setting: Setting): void {
  settings.delete(name);
  if (sent !== setting.reset) settings.set(name, setting);
  else for (const [other, { reset }] of settings) if (reset === sent) settings.delete(other);
  if (settings.size > SETTINGS_MAX) settings.delete(settings.keys().next().value as string);
}

export function applySettingCommand(settings: Settings, code: number, data: string): void {
  const rules = COMMANDS[code];
  if (!rules) return;
  for (const text of code === KITTY_COLOURS ? data.split(';') : [data]) {
    const [pattern, reset] = rules.find(([name]) => name.test(text)) ?? [];
    const [name, group = ''] = pattern?.exec(text) ?? [];
    if (name === undefined || !reset) continue;
    const sent = `${OSC}${code};${stripControls(text)}${ST}`;
    const set = text.length <= SETTING_LENGTH_MAX ? sent : '';
    change(settings, `${code};${name}`, sent, { set, reset: `${OSC}${reset.replace('$1', group)}${ST}` });
  }
}

export function applySettingSequence(settings: Settings, { name: kind, bytes, start, end }: Sequence): void {
  const sent = toText(bytes.subarray(start, end));
  for (const [set, reset] of Object.entries(HARMFUL))
    if (sent === set || sent === reset) change(settings, set, sent, { set: '', reset });
  const [pattern, reset] = SEQUENCES[kind] ?? [];
  const [name, group = ''] = pattern?.exec(/[\d;]+/.exec(sent)?.[0] ?? '') ?? [];
  if (name !== undefined && reset)
    change(settings, kind + name, sent, { set: sent, reset: CSI + reset.replace('$1', group) });
}

export function replaySettings(settings: Settings): string {
  return Array.from(settings.values(), ({ set }) => set).join('');
}

export function undoSettings(settings: Settings): string {
  return [...new Set(Array.from(settings.values(), ({ reset }) => reset).reverse())].join('');
}
