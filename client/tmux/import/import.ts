// `mux-tmux --import`: the text of a settings file, and a report of the lines that are not in it.
import { tmuxConfigFiles } from '../../../machine/tmux-conf';
import { usageFailure } from '../../../protocol/failure';
import { stripControls } from '../../../protocol/text';
import { convertConfig } from './convert';
import { ConfigReader } from './read';

/** Enough of a line to recognise it by. */
const SHOWN_MAX = 70;

/** Without a file, it reads those that tmux would. */
export async function importConfig(file: string | undefined): Promise<{ settings: string; report: string }> {
  const files = file === undefined ? tmuxConfigFiles() : [file];
  if (files.length === 0) throw usageFailure('there is no ~/.tmux.conf or ~/.config/tmux/tmux.conf', 'name the file');
  const reader = new ConfigReader();
  for (const each of files) reader.read(each);
  const { settings, notes } = convertConfig(reader.entries);
  const order = [...new Set(notes.map((note) => note.file))];
  notes.sort((a, b) => order.indexOf(a.file) - order.indexOf(b.file) || a.line - b.line);
  const lines = notes.map(({ file, line, text, reason }) => {
    const shown = text.length > SHOWN_MAX ? `${text.slice(0, SHOWN_MAX)}…` : text;
    return `${stripControls(`${file}:${line}: ${shown} (${reason})`)}\n`;
  });
  const { stringify } = await import('yaml');
  const report = lines.length > 0 ? `These lines do not carry over as they are:\n${[...new Set(lines)].join('')}` : '';
  return { settings: stringify(settings, { lineWidth: 0, aliasDuplicateObjects: false, singleQuote: true }), report };
}
