// The completion script for each shell. All three ask the program itself, so none goes stale after an upgrade.
// `PROGRAM --complete WORD...` prints "file", "folder" or "words", and then a word and its help on each line.

/** bash splits words at `=`, `:` and `@`. So the script splits the line itself, and trims candidates to match. */
const bash = (name: string) => `_${name}_complete() {
  local words reply line before=\${COMP_LINE:0:COMP_POINT}
  IFS=$' \\t' read -ra words <<<"$before"
  [[ $before == *[[:space:]] ]] && words+=('')
  local last=\${words[\${#words[@]}-1]} current=\${COMP_WORDS[COMP_CWORD]-}
  current=\${2-\${current#[=:]}}
  local lead=\${last%"$current"}
  COMPREPLY=()
  {
    read -r reply
    while IFS= read -r line; do line=\${line%%$'\\t'*}; COMPREPLY+=("\${line#"$lead"}"); done
  } <<<"$(command ${name} --complete "\${words[@]:1}" 2>/dev/null)"
  case $reply in
    file) compopt -o default 2>/dev/null ;;
    folder) compopt -o dirnames 2>/dev/null ;;
  esac
  return 0
}
# bash 3.2 has no compopt, so it offers files wherever there is nothing else.
if type compopt >/dev/null 2>&1; then
  complete -F _${name}_complete ${name}
else
  complete -o default -F _${name}_complete ${name}
fi
`;

/** Works both when it is sourced and as a file named `_PROGRAM` on fpath. */
const zsh = (name: string) => `#compdef ${name}
_${name}() {
  local -a lines
  lines=("\${(@f)$(command ${name} --complete "\${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
  case $lines[1] in
    file) compset -P '--*='; _files ;;
    folder) compset -P '--*='; _files -/ ;;
    *)
      lines=("\${(@)lines[2,-1]//:/\\\\:}")
      lines=("\${(@)lines/$'\\t'/:}")
      _describe ${name} lines ;;
  esac
}
if [[ $funcstack[1] == _${name} ]]; then
  _${name} "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _${name} ${name}
fi
`;

const fish = (name: string) => `function __${name}_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l current (commandline -ct)
    set -l lines (command ${name} --complete $words "$current" 2>/dev/null)
    switch "$lines[1]"
        case file
            __fish_complete_path "$current"
        case folder
            __fish_complete_directories "$current"
        case words
            set -e lines[1]
            string join \\n -- $lines
    end
end
complete -c ${name} -e
complete -c ${name} -f -a '(__${name}_complete)'
`;

export const SCRIPTS = new Map(Object.entries({ bash, zsh, fish }));
