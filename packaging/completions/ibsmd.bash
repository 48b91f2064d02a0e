# Completes the flags that ibsmd's own help lists, and otherwise the names of files.
_ibsmd() {
  local word=${COMP_WORDS[COMP_CWORD]}
  [[ $word == -* ]] || return 0
  local flags
  flags=$("$1" --help 2>/dev/null | sed "/^OpenSM's flags/,\$d" | grep -oE '^  -[^ ]+' | tr ',' ' ')
  mapfile -t COMPREPLY < <(compgen -W "$flags" -- "$word")
}
complete -o default -F _ibsmd ibsmd
