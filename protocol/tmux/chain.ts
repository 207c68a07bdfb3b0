// Splits a command line that a shell has already cut into words, as in `tmux new -d \; split-window`.

/** A word that ends with `;` ends its command. One that ends with `\;` keeps a plain semicolon instead. */
export function splitChain(args: readonly string[]): string[][] {
  const commands: string[][] = [[]];
  for (const word of args) {
    const command = commands.at(-1) as string[];
    if (!word.endsWith(';')) command.push(word);
    else if (word.endsWith('\\;')) command.push(`${word.slice(0, -2)};`);
    else {
      if (word !== ';') command.push(word.slice(0, -1));
      commands.push([]);
    }
  }
  return commands.filter((command) => command.length > 0);
}

/** The inverse of `splitChain`. */
export function joinChain(commands: readonly (readonly string[])[]): string[] {
  return commands.flatMap((words, at) => [...(at > 0 ? [';'] : []), ...words.map((word) => word.replace(/;$/, '\\;'))]);
}
