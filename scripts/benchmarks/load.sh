# shellcheck shell=bash disable=SC2154  # scripts/bench sets the variables.
# The benchmarks of scripts/bench that put the harness under load.

# load_run JQ_OBJECT: runs that scenario, and prints the seconds of CPU that the lab and its supervisor took. Root
# hands the run to an ordinary user, since no limit on processes binds root.
load_run() {
  local as_user=() run supervisor process
  rm -rf "$work/load/out"
  mkdir -p "$work/load"
  if ((EUID == 0)); then
    chmod a+rx "$work"
    chown nobody "$work/load"
    as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups env -u XDG_CACHE_HOME HOME="$work/load" PATH=/usr/local/bin:/usr/bin:/bin)
  fi
  jq -n "{version: 1, duration: \"5m\"} + $1" >"$work/load/load.json"
  timeout 900 "${as_user[@]}" prlimit --nproc=14000 "$build/poolchaos" run "$work/load/load.json" --out "$work/load/out" >"$work/log" 2>&1 &
  run=$!
  # A process's own ticks can be read only while it lives, so the last reading stands for the whole.
  while kill -0 "$run" 2>/dev/null; do
    for supervisor in $(pgrep -P "$run"); do
      for process in "$supervisor" $(pgrep -x -P "$supervisor" poolchaos); do cat "/proc/$process/stat" 2>/dev/null || true; done
    done
    sleep 0.05
  done >"$work/ticks"
  wait "$run" || [[ $? == 3 ]] || { cat "$work/log" >&2 && exit 2; }
  awk -v hz="$(getconf CLK_TCK)" '{ ticks[$1] = $14 + $15 } END { for (each in ticks) sum += ticks[each]; print sum / hz }' "$work/ticks"
}

load_result() { jq "$1" "$work"/load/out/load/*/result.json; }

# compare_cost WHAT CALLS_A_SECOND SHORT_SECONDS JQ_OBJECT, where the object may use $until, and $stop for a second later.
compare_cost() {
  local seconds cpu=()
  for seconds in "$3" $(($3 * 10)); do
    cpu+=("$(load_run "(\"${seconds}s\" as \$until | \"$((seconds + 1))s\" as \$stop | $4)")")
    [[ $(load_result .workloads.w.calls) == $(($2 * seconds)) ]] || { cat "$work/log" >&2 && exit 2; }
  done
  report "$1: CPU ${cpu[0]} s, and ${cpu[1]} s for ten times" "$(jq -n "${cpu[1]} / ${cpu[0]} * 10 | round / 10")" x '<=' 12
}

# shellcheck disable=SC2016  # They are jq's variables.
call_cost() {
  install_java
  load_run '{pools: {p: {driver: "hikaricp"}}, workload: [{name: "w", steps: ["read"]}], checks: [{kind: "succeeds"}]}' >/dev/null
  local reads='workload: [{name: "w", every: "2ms", until: $until, steps: ["read"]}], checks: [{kind: "bounded", within: "1h"}]'
  compare_cost "2,500 calls" 500 5 "{$reads}"
  compare_cost "1,000 calls into a hung pool" 500 2 "{$reads, duration: \$stop, faults: [{kind: \"drop\", at: \"0s\"}]}"
  # This driver leaves it to the harness to work out which timeouts fired.
  compare_cost "2,500 calls that time out in HikariCP" 500 5 "{$reads, faults: [{kind: \"drop\", at: \"100ms\"}],
    pools: {p: {driver: \"hikaricp\", timeouts: {acquire: \"2s\", connect: \"1s\", socket: \"1s\"}}}}"
}

high_rate() {
  local reads='checks: [{kind: "succeeds"}], workload: [{name: "w", every: "1ms", until: "10s", steps: ["read"]'
  load_run "{$reads, workers: 3}]}" >/dev/null
  report "3,000 reads a second for 10 s, pool of 10: succeeded" "$(load_result .workloads.w.ok)" '' '==' 30000
  load_run "{$reads, workers: 10}]}" >/dev/null
  report "10,000 a second: errors" "$(load_result .workloads.w.errors)" '' '==' 0
  printf '%-62s %9s     %s\n' "the same, served a second" "$(load_result '.workloads.w.ok / .elapsed_s | round')" \
    "$(load_result '"until \(.elapsed_s) s: \(.verdict)"')"
}

many_connections() {
  load_run '{servers: {a: {settings: {max_connections: 10100}}}, pools: {p: {max_size: 10000}},
    workload: [{name: "w", every: "1ms", until: "10s", steps: ["read", "abandon"]}], checks: [{kind: "succeeds"}]}' >/dev/null
  report "connections opened over 10 s, in a run that passes" "$(load_result 'if .verdict == "pass" then .peak_connections else 0 end')" '' '==' 10000
}
