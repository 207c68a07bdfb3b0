// The names of the commands of tmux 3.3, and how an alias or a prefix finds one.
import { tmuxFailure } from './failure';

/** Every command counts, whether or not mux has it, so that a prefix is ambiguous exactly where it is in tmux. */
const NAMES = `
  attach-session:attach bind-key:bind break-pane:breakp capture-pane:capturep choose-buffer choose-client
  choose-tree clear-history:clearhist clear-prompt-history:clearphist clock-mode command-prompt
  confirm-before:confirm copy-mode customize-mode delete-buffer:deleteb detach-client:detach display-menu:menu
  display-message:display display-popup:popup display-panes:displayp find-window:findw has-session:has
  if-shell:if join-pane:joinp kill-pane:killp kill-server kill-session kill-window:killw last-pane:lastp
  last-window:last link-window:linkw list-buffers:lsb list-clients:lsc list-commands:lscm list-keys:lsk
  list-panes:lsp list-sessions:ls list-windows:lsw load-buffer:loadb lock-client:lockc lock-server:lock
  lock-session:locks move-pane:movep move-window:movew new-session:new new-window:neww next-layout:nextl
  next-window:next paste-buffer:pasteb pipe-pane:pipep previous-layout:prevl previous-window:prev
  refresh-client:refresh rename-session:rename rename-window:renamew resize-pane:resizep resize-window:resizew
  respawn-pane:respawnp respawn-window:respawnw rotate-window:rotatew run-shell:run save-buffer:saveb
  select-layout:selectl select-pane:selectp select-window:selectw send-keys:send send-prefix server-access
  set-buffer:setb set-environment:setenv set-hook set-option:set set-window-option:setw show-buffer:showb
  show-environment:showenv show-hooks show-messages:showmsgs show-options:show show-prompt-history:showphist
  show-window-options:showw source-file:source split-window:splitw start-server:start suspend-client:suspendc
  swap-pane:swapp swap-window:swapw switch-client:switchc unbind-key:unbind unlink-window:unlinkw wait-for:wait`;

export const COMMAND_NAMES = NAMES.trim()
  .split(/\s+/)
  .map((entry) => entry.split(':') as [name: string, alias?: string]);

/** The full names of the commands that a word may mean. */
export function commandsMatching(word: string): string[] {
  const exact = COMMAND_NAMES.find((names) => names.includes(word));
  return exact ? [exact[0]] : COMMAND_NAMES.map(([name]) => name).filter((name) => name.startsWith(word));
}

export function commandName(word: string): string {
  const [name, ...others] = commandsMatching(word);
  if (name === undefined) throw tmuxFailure(`unknown command: ${word}`);
  if (others.length > 0) throw tmuxFailure(`ambiguous command: ${word}, could be: ${[name, ...others].join(', ')}`);
  return name;
}
