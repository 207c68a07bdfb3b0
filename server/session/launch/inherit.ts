// Gives a new program the umask, limits and terminal settings of whoever asked for it.
//
// They must be set between fork and exec, where node-pty runs none of our code. So the pty starts `sh`, which sets them
// and then becomes the program.
import { limitsOf } from '../../../machine/processes/attributes';
import { procFile } from '../../../machine/processes/proc';
import { type ProcessAttributes, TERMINAL_KEYS, TERMINAL_SWITCHES } from '../../../protocol/inheritance';
import { shellQuote } from '../../../protocol/text';
import type { Program } from '../pty';

const ENV = '/usr/bin/env';
const SCRIPT_NAME = 'mux-inherit';

/** The flags of `ulimit`, and the bytes in its unit. Processes are -u to bash, and -p to dash. */
const ULIMITS: Record<string, [flags: string, unit: number]> = {
  'cpu time': ['t', 1],
  'file size': ['f', 512],
  'data size': ['d', 1024],
  'stack size': ['s', 1024],
  'core file size': ['c', 512],
  'resident set': ['m', 1024],
  processes: ['up', 1],
  'open files': ['n', 1],
  'locked memory': ['l', 1024],
  'address space': ['v', 1024],
};

/** Variables that some `sh` adds, changes or obeys. These, and names that `sh` drops, are given to `env` instead. */
const SHELL_VARIABLES = 'PWD OLDPWD SHLVL _ PS1 PS2 PS4 IFS OPTIND OPTARG PPID LINENO SHELLOPTS BASHOPTS'.split(' ');

function limitCommands(limits: ProcessAttributes['limits']): string[] {
  const own = limitsOf(process.pid);
  return Object.entries(ULIMITS).flatMap(([name, [flags, unit]]) => {
    const wanted = limits[name];
    if (!wanted || wanted.join() === own[name]?.join()) return [];
    const [soft, hard] = wanted.map((value) => (value === 'unlimited' ? value : BigInt(value) / BigInt(unit)));
    return [...flags].map((flag) => `ulimit -${flag} ${hard}; ulimit -S -${flag} ${soft}`);
  });
}

function sttyCommands(modes: Record<string, string>): string[] {
  const words = Object.entries(modes).flatMap(([name, value]) => {
    if (TERMINAL_SWITCHES.includes(name)) return value === 'on' ? name : `-${name}`;
    return TERMINAL_KEYS.includes(name) && /^(undef|\^?[!-~])$/.test(value) ? [name, shellQuote(value)] : [];
  });
  return words.length > 0 ? [`PATH=/bin:/usr/bin:$PATH stty ${words.join(' ')}`] : [];
}

/** Exports the path of the new terminal as this variable. */
export function ttyCommand(name: string): string {
  return `${name}=$(PATH=/bin:/usr/bin:$PATH tty) && export ${name}`;
}

/** A setting that the system refuses, such as a hard limit above the daemon's own, is skipped. `first` are further commands for the `sh`. */
export function wrapToInherit(
  program: Program,
  attributes: ProcessAttributes | undefined,
  terminalModes: Record<string, string> = {},
  first: string[] = [],
): Program {
  const commands = [
    ...first,
    ...(attributes && attributes.umask !== process.umask() ? [`umask 0${attributes.umask.toString(8)}`] : []),
    ...sttyCommands(terminalModes),
    ...limitCommands(attributes?.limits ?? {}),
  ];
  // `env` would take a path with `=` in it for a variable.
  if (commands.length === 0 || program.file.includes('=')) return program;
  const isSafe = ([name]: [string, string]) => /^[a-z_]\w*$/i.test(name) && !SHELL_VARIABLES.includes(name);
  const variables = Object.entries(program.env);
  const around = variables.filter((each) => !isSafe(each)).map(([name, value]) => `${name}=${value}`);
  const unset = SHELL_VARIABLES.flatMap((name) => ['-u', name]);
  const script = `{ ${commands.join('; ')}; } 2>/dev/null; exec ${ENV} "$@"`;
  return {
    file: '/bin/sh',
    args: ['-c', script, SCRIPT_NAME, ...unset, '--', ...around, program.file, ...program.args],
    env: Object.fromEntries(variables.filter(isSafe)),
    cwd: program.cwd,
  };
}

/** Whether the process is still the `sh` or `env` wrapper. The command line is empty during an exec, or after exit. */
export function isInheriting(pid: number): boolean {
  const [file, flag, , name] = procFile(pid, 'cmdline').split('\0');
  return !file || name === SCRIPT_NAME || (file === ENV && flag === '-u');
}
