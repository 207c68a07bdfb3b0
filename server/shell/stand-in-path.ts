// Puts the stand-in for tmux back at the front of PATH before each prompt, since a profile may set PATH anew.
import { shellQuote } from '../../protocol/text';

/** For any POSIX shell. */
export function pathCommand(standIn: string): string {
  return `case \${PATH-} in ${shellQuote(standIn)}:*) ;; *) PATH=${shellQuote(standIn)}:\${PATH-} ;; esac`;
}

/** Defines `_mux_path` in bash or zsh. */
export function pathFunction(standIn: string | undefined): string {
  if (!standIn) return '_mux_path() { builtin true; } 2>/dev/null\n';
  return `_mux_path() {
  builtin set -- ${shellQuote(`:${standIn}:`)} "\${PATH-}" :
  PATH=\${2//"$1"/$3}
  ${pathCommand(standIn)}
} 2>/dev/null\n`;
}

export function pathFunctionForFish(standIn: string | undefined): string {
  if (!standIn) return '';
  return `function _mux_path --on-event fish_prompt
  set -l own ${shellQuote(standIn)}
  test "$PATH[1]" = $own; and return 0
  set -l at (contains --index -- $own $PATH); and set -e PATH[$at]
  set -gx PATH $own $PATH
end\n`;
}
