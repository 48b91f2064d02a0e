# Completes the flags and the flows that ibsmtest's own help lists.
_ibsmtest() {
  local words
  words=$("$1" --help 2>/dev/null | sed -nE 's/^  (-[^ ]+).*/\1/p; /^Flows/,$ s/^  [* ] ([^ ]+).*/\1/p' | tr ',' ' ')
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "${COMP_WORDS[COMP_CWORD]}")
}
complete -F _ibsmtest ibsmtest
