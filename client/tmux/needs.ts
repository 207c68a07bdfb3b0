// What a tmux command line needs of its caller. The client gathers only that, since each thing takes time or may block.
import { splitChain } from '../../protocol/tmux/chain';
import { commandsMatching } from '../../protocol/tmux/names';
import type { Start } from '../../transport/find-daemon';

/** tmux starts its server for these, and for `attach-session`. */
const STARTS_SERVER = /^(new-session|start-server|list-commands|list-keys)$/;
const MAY_RUN_COMMANDS = /^(if-shell|run-shell|source-file)$/;
const MAY_READ_STDIN = /^(load-buffer|source-file)$/;
const STARTS_PROGRAM = /^(new-|respawn-|split-window|display-popup|attach-session)/;

export interface Needs {
  start: Start;
  stdin: boolean;
  terminal: boolean;
  attributes: boolean;
  /** It ends every session, so the daemon must be the one that the caller means. */
  killsServer: boolean;
}

/** The commands whose flag -I reads stdin, each with its flags that take a value. */
const WITH_INPUT_FLAG = new Map([
  ['split-window', 'ceFlpt'],
  ['display-message', 'cdFt'],
]);

function readsStdin([name = '', ...words]: string[]): boolean {
  const valued = WITH_INPUT_FLAG.get(name);
  if (!valued) return MAY_READ_STDIN.test(name) && words.includes('-');
  for (let word = words.shift() ?? ''; /^-[^-]/.test(word); word = words.shift() ?? '') {
    const at = word.search(new RegExp(`[I${valued}]`));
    if (word[at] === 'I') return true;
    if (at === word.length - 1) words.shift();
  }
  return false;
}

export function needsOf(args: readonly string[]): Needs {
  const commands = splitChain(args).map(([word = '', ...words]) => {
    const [name = '', another] = commandsMatching(word);
    return [another ? '' : name, ...words];
  });
  const has = (pattern: RegExp) => commands.some(([name = '']) => pattern.test(name));
  return {
    start: has(STARTS_SERVER) || (has(/^attach-session$/) && 'saved'),
    stdin: commands.some(readsStdin),
    terminal: has(/^(new|attach)-session$/) || has(MAY_RUN_COMMANDS),
    attributes: has(STARTS_PROGRAM) || has(MAY_RUN_COMMANDS),
    killsServer: has(/^kill-server$/),
  };
}
