// Starts fish so that it prints prompt marks. It reads its own start-up files as always, and then ours.

import { join } from 'node:path';
import { MARK_IN, MARK_OUT } from '../../protocol/script';
import { shellQuote } from '../../protocol/text';
import { agentFunctionForFish } from './agent-link';
import { markFormat } from './marks';
import { pathFunctionForFish } from './stand-in-path';
import { type StartupFor, splitFlags } from './startup';

const FLAGS = ['-i', '-l', '-N', '-P', '--login', '--interactive', '--no-config', '--private'];

/** Ctrl-C skips the rest of a line, so `out` is printed after every command too, before fish draws anything. */
const functions = (secret: string) => `
function _mux_mark; builtin printf ${markFormat(secret)} $argv[1] >/dev/tty; end
function _mux_prompt --on-event fish_prompt; _mux_mark "prompt;$status;space;"(builtin string escape --style=url -- $PWD); end
function _mux_start --on-event fish_preexec; _mux_mark start; end
function ${MARK_IN}; set -l last $status; _mux_mark in; return $last; end
function ${MARK_OUT} --on-event fish_postexec; set -l last $status; _mux_mark "out;$last"; return $last; end
_mux_mark loaded
`;

export const fish: StartupFor = ({ args, env, standIn, secret, folder }) => {
  if (!splitFlags(args).every((flag) => FLAGS.includes(flag))) return undefined;
  const path = join(folder, 'marks.fish');
  return {
    args: [...args, '--init-command', `source ${shellQuote(path)}`],
    env,
    script: { path, text: functions(secret) + agentFunctionForFish(env) + pathFunctionForFish(standIn) },
  };
};
