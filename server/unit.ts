// The text of a systemd user unit that runs a daemon.

export interface UnitOptions {
  /** The words that start each program. These and the other paths are absolute. */
  muxd: string[];
  muxa: string[];
  socket: string;
  roster?: string;
  env: Record<string, string>;
}

/** Quotes a word by the rules of systemd.syntax(7), and escapes `%`, which would begin a specifier. */
function quote(word: string): string {
  if (/^[\w@+=:,./-]+$/.test(word)) return word;
  const hex = (control: string) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return `"${word
    .replace(/["\\]/g, '\\$&')
    .replace(/[\0-\x1f\x7f]/g, hex)
    .replaceAll('%', '%%')}"`;
}

/** In arguments, `$` would begin a variable. */
function commandLine(...[program = '', ...args]: string[]): string {
  return [program, ...args.map((arg) => arg.replaceAll('$', () => '$$'))].map(quote).join(' ');
}

export function unitText({ muxd, muxa, socket, roster, env }: UnitOptions): string {
  const rosterLines = [
    '# With the dash, a fault in the roster is logged and does not take the daemon down.',
    `ExecStartPost=-${commandLine(...muxa, 'up', '--no-start', '--sock', socket, roster ?? '')}`,
  ];
  const lines = [
    '[Unit]',
    `Description=mux daemon at ${quote(socket)}`,
    '',
    '[Service]',
    'Type=exec',
    ...Object.entries(env).map(([name, value]) => `Environment=${quote(`${name}=${value}`)}`),
    `ExecStart=${commandLine(...muxd, '--sock', socket, '--take-over')}`,
    ...(roster ? rosterLines : []),
    `ExecReload=${commandLine(...muxd, 'upgrade', '--sock', socket)}`,
    '# The daemon ends its sessions itself, and one that runs out of memory does not end the others.',
    'KillMode=mixed',
    'OOMPolicy=continue',
    'Restart=on-failure',
    '',
    '[Install]',
    'WantedBy=default.target',
  ];
  return `${lines.join('\n')}\n`;
}
