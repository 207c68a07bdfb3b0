// Keeps xterm from answering a query. The daemon answers each one, and a second answer would be typed into the shell.
import type { IFunctionIdentifier, IParser } from '@xterm/xterm';

/** Device attributes, the terminal's name, status and cursor reports, and modes. Window reports are off by default. */
const QUERIES: IFunctionIdentifier[] = [
  { final: 'c' },
  { prefix: '>', final: 'c' },
  { prefix: '>', final: 'q' },
  { final: 'n' },
  { prefix: '?', final: 'n' },
  { intermediates: '$', final: 'p' },
  { prefix: '?', intermediates: '$', final: 'p' },
];

/** These set a colour, or with a "?" in its place ask for it. */
const COLOUR_COMMANDS = [4, 10, 11, 12];

export function silenceQueries(parser: IParser): void {
  for (const query of QUERIES) parser.registerCsiHandler(query, () => true);
  parser.registerDcsHandler({ intermediates: '$', final: 'q' }, () => true);
  for (const command of COLOUR_COMMANDS) parser.registerOscHandler(command, (data) => data.split(';').includes('?'));
}
