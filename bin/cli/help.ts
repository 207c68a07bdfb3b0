// The text of --help, made from a program's commands.
import type { Command, Flag, Flags, Program } from './command';

const COMPLETION_ROW: [string, string] = [
  '    --completion SHELL',
  'print the completion script for bash, zsh or fish',
];

function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join('\n');
}

function flagRows(flags: Flags): [string, string][] {
  return Object.entries(flags).map(([name, { short, value, help }]) => [
    `${short ? `-${short},` : '   '} --${name}${value ? ` ${value}` : ''}`,
    help,
  ]);
}

/** For a program without a command of its own: the flags that all of its commands take. */
function sharedFlags({ commands: [first, ...others] }: Program): Flags {
  const everywhere = ([name]: [string, Flag]) => others.every(({ flags }) => name in flags);
  return Object.fromEntries(Object.entries(first?.flags ?? {}).filter(everywhere));
}

function usageLine(program: Program, { name, usage }: Command): string {
  return [program.name, name, usage].filter(Boolean).join(' ');
}

/** For a named command, that command. Otherwise the whole program. */
export function helpText(program: Program, command: Command | undefined): string {
  const named = command?.name ? command : undefined;
  const others = named ? [] : program.commands.filter(({ name }) => name);
  const examples = program.examples.filter(([line]) => !named || line.includes(`${program.name} ${named.name}`));
  const sections: [string, [string, string][]][] = [
    ['Commands', others.map(({ name, summary }) => [name, summary])],
    ['Flags', [...flagRows(command?.flags ?? sharedFlags(program)), ...(named ? [] : [COMPLETION_ROW])]],
    ['Examples', examples],
  ];
  const usage = [...(command ? [command] : []), ...others].map((each) => `  ${usageLine(program, each)}`);
  return `${[
    `${named ? `${program.name} ${named.name}: ${named.summary}` : `${program.name}: ${program.summary}`}`,
    `Usage:\n${usage.join('\n')}`,
    ...sections.filter(([, rows]) => rows.length > 0).map(([title, rows]) => `${title}:\n${columns(rows)}`),
  ].join('\n\n')}\n`;
}
