// Gives a shell its session's own agent socket back, after a profile has put a symlink in its place.
//
// tmux users' profiles point one symlink at SSH_AUTH_SOCK, and export the link. All sessions would then use the socket
// of the one that started last: they would get the keys that were offered to that session, and none once it has ended.
// So before each prompt, a link to any session's socket is replaced, and so is a dead link to one of ssh's sockets.
// A link to any other agent is the user's choice, and stays.
import { shellQuote } from '../../protocol/text';
import type { ShellProgram } from './startup';

const MUX_SOCKET = '*/mux-agent-*/*.sock';
const SSH_SOCKETS = ['*/ssh-*/agent.*', '*/.ssh/agent/s.*'];

/** For any POSIX shell. `own` is a shell word. */
export function agentCommand(own: string): string {
  return `if [ -L "\${SSH_AUTH_SOCK-}" ]; then case $(PATH=/bin:/usr/bin:$PATH; command readlink "$SSH_AUTH_SOCK") in
    ${MUX_SOCKET}) SSH_AUTH_SOCK=${own} ;;
    ${SSH_SOCKETS.join('|')}) [ -e "$SSH_AUTH_SOCK" ] || SSH_AUTH_SOCK=${own} ;;
  esac; fi`;
}

/** Defines `_mux_agent` in bash or zsh. */
export function agentFunction({ SSH_AUTH_SOCK: own }: ShellProgram['env']): string {
  return `_mux_agent() {\n  ${own ? agentCommand(shellQuote(own)) : 'builtin true'}\n} 2>/dev/null\n`;
}

export function agentFunctionForFish({ SSH_AUTH_SOCK: own }: ShellProgram['env']): string {
  if (!own) return '';
  return `function _mux_agent --on-event fish_prompt
  test -L "$SSH_AUTH_SOCK"; or return 0
  switch (command readlink $SSH_AUTH_SOCK 2>/dev/null)
    case '${MUX_SOCKET}'; set -gx SSH_AUTH_SOCK ${shellQuote(own)}
    case ${SSH_SOCKETS.map(shellQuote).join(' ')}; test -e $SSH_AUTH_SOCK; or set -gx SSH_AUTH_SOCK ${shellQuote(own)}
  end
end\n`;
}
