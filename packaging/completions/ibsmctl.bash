# shellcheck shell=bash
# Commands and options come from the program's help, and node names from the daemon.

# Hosts choose their own names, so only plain ones are offered, and none passes through compgen.
_ibsmctl_names() {
  "$@" --timeout 2 2>/dev/null | awk 'NR > 1 && $1 ~ /^[[:alnum:]][[:alnum:]._\/-]*$/ { print $1 }'
}

_ibsmctl_words() {
  local program=$1 current=$2 command='' at word
  local socket=()
  for ((at = 1; at < COMP_CWORD; at++)); do
    word=${COMP_WORDS[at]}
    case $word in
      --socket) socket=(--socket "${COMP_WORDS[++at]}") ;;
      --timeout) ((++at)) ;;
      -*) ;;
      *) if [[ -z $command || $command == @(cabling|export|simulate|tenant) ]]; then command+=${command:+ }$word; fi ;;
    esac
  done
  local words
  read -ra words <<<"$command"
  if [[ $current == -* ]]; then
    { "$program" --help && "$program" "${words[@]}" --help; } 2>/dev/null |
      sed -nE 's/^  (-h,)?(--[a-z][a-z0-9-]*).*/\2/p'
    return
  fi
  case $3:$command in
    --timeout:* | --last:* | --megabytes:* | --count:* | --percent:* | --since:* | --until:*) ;;
    --pkey:* | --mtu:* | --sl:* | --rate:*) ;;
    *: | *:cabling | *:export | *:simulate | *:tenant)
      "$program" "${words[@]}" --help | awk '/^Commands:/ { on = 1; next } !NF { on = 0 } on && /^  [a-z]/ { print $1 }'
      ;;
    *:log-level) printf '%s\n' error warning info debug ;;
    trace:trace) printf '%s\n' start stop ;;
    *:tenant\ create) ;;
    list:* | add:* | remove:* | move:* | set:* | delete:*) _ibsmctl_names "$program" "${socket[@]}" tenant list ;;
    *:tenant\ *)
      _ibsmctl_names "$program" "${socket[@]}" nodes --hosts
      if [[ $command == *move ]]; then _ibsmctl_names "$program" "${socket[@]}" tenant list; fi
      ;;
    --node:* | *:virtual-ports | *:nodes | *:links | *:ports | *:diagnose | *:simulate\ * | *:route | *:what-if | *:drain | *:undrain | *:handover)
      _ibsmctl_names "$program" "${socket[@]}" nodes
      ;;
  esac
}

_ibsmctl() {
  local word
  COMPREPLY=()
  if [[ $3 == --socket || ($2 != -* && ($3 == @(plan|start|check|bundle|opensm-dumps))) ]]; then
    compopt -o default
    return
  fi
  while read -r word; do
    if [[ $word == "$2"* ]]; then COMPREPLY+=("$word"); fi
  done < <(_ibsmctl_words "$@" | sort -u)
}

complete -F _ibsmctl ibsmctl
