#!/usr/bin/env bash
# To be sourced. Gives a script an ibsim of its own, in a scratch folder that becomes the current one.
# It needs PRELOAD, the path of the rig's library. When the script ends, so does all that it has started.

export PATH=$PATH:/usr/sbin
# A preloaded library comes ahead of the sanitizer's.
export ASAN_OPTIONS=verify_asan_link_order=0:${ASAN_OPTIONS:-}

scratch=$(mktemp -d)
cd "$scratch" || exit
export IBSIM_SOCKNAME=rig-$$-${scratch##*.}

finish() {
  local status=$? running
  mapfile -t running < <(jobs -pr)
  if ((${#running[@]} > 0)); then kill -KILL "${running[@]}" || true; fi
  wait 2>/dev/null
  if ((status != 0)); then tail -n 100 -- *.log >&2 || true; fi
  rm -rf "$scratch"
}
trap finish EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# await PROCESS COMMAND...: repeats the command until it succeeds, for as long as the process lives.
await() {
  local deadline=$((SECONDS + 120))
  until "${@:2}"; do
    kill -0 "$1" 2>/dev/null || "${@:2}" || fail "process $1 ended before: ${*:2}"
    ((SECONDS < deadline)) || fail "it never happened: ${*:2}"
    sleep 0.02
  done
}

# start_ibsim TOPOLOGY
start_ibsim() {
  ibsim --start --no-console "$1" >ibsim.log 2>&1 &
  await $! grep -qaF "@$IBSIM_SOCKNAME:out9" /proc/net/unix
}

# on HOST COMMAND...: runs a libibumad program on that node, with the rig's library for a kernel.
on() { SIM_HOST=$1 LD_PRELOAD=$PRELOAD "${@:2}"; }
