// Light or dark, and the terminal's colours in each.
import type { ITheme } from '@xterm/xterm';
import { find, onClick } from './dom';
import { preference } from './storage';

export interface Palette {
  foreground: string;
  background: string;
  cursor: string;
  selection: string;
  /** A search's matches. */
  match: string;
  /** The 16 named colours. */
  ansi: string[];
}

const DARK: Palette = {
  foreground: '#d8dee6',
  background: '#0e1116',
  cursor: '#4fd6b4',
  selection: '#2d4f6b',
  match: '#5c4a14',
  ansi: [
    ...['#242b35', '#f47a7a', '#6fd08c', '#e6c068', '#6fb0f5', '#c99bf2', '#5ccfd6', '#c2cad4'],
    ...['#8490a0', '#ff9c9c', '#93e6aa', '#f5d78e', '#98c8ff', '#dcb9ff', '#8ae4ea', '#f4f7fa'],
  ],
};

const LIGHT: Palette = {
  foreground: '#1f2630',
  background: '#ffffff',
  cursor: '#0d8069',
  selection: '#bcdcf7',
  match: '#ffe9a3',
  ansi: [
    ...['#1f2630', '#c42b34', '#1a7f3c', '#8f6400', '#1560c9', '#8445cf', '#0e7a87', '#aab2bd'],
    ...['#66707d', '#dc3d46', '#21933f', '#a87800', '#2b7be4', '#9b5de5', '#1690a0', '#e4e8ed'],
  ],
};

const NAMES = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'];

export function xtermTheme({ foreground, background, cursor, selection, ansi }: Palette): ITheme {
  const bright = NAMES.map((name) => `bright${name.charAt(0).toUpperCase()}${name.slice(1)}`);
  const named = Object.fromEntries([...NAMES, ...bright].map((name, index) => [name, ansi[index]]));
  return { foreground, background, cursor, cursorAccent: background, selectionBackground: selection, ...named };
}

const CHOICES = ['Auto', 'Light', 'Dark'];

/** Calls `onChange` at once, and whenever the system or the user changes the theme. */
export function followTheme(onChange: (palette: Palette) => void): void {
  const kept = preference('theme');
  const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
  let choice = CHOICES.find((each) => each === kept.get()) ?? 'Auto';
  const apply = () => {
    const dark = choice === 'Auto' ? systemIsDark.matches : choice === 'Dark';
    const palette = dark ? DARK : LIGHT;
    const { style } = document.documentElement;
    style.colorScheme = dark ? 'dark' : 'light';
    style.setProperty('--screen-text', palette.foreground);
    style.setProperty('--screen', palette.background);
    find('#theme-name').textContent = `Theme: ${choice}`;
    onChange(palette);
  };
  systemIsDark.addEventListener('change', apply);
  onClick('#theme-button', () => {
    choice = CHOICES[CHOICES.indexOf(choice) + 1] ?? 'Auto';
    kept.set(choice);
    apply();
  });
  apply();
}
