# shellcheck shell=bash
# The part of scripts/bench that sets this build beside one of 6b39873, whose program POOLCHAOS_BENCH_BEFORE names.
# shellcheck disable=SC2154  # scripts/bench sets the variables.

# measure before|now wall|cpu COMMAND ARGUMENT... Prints its seconds. Its checks may fail, but it must run.
measure() {
  local program=$build/poolchaos status=0
  [[ $1 == now ]] || program=${POOLCHAOS_BENCH_BEFORE:?name the program of a build of 6b39873}
  /usr/bin/time -q -f '{"wall": %e, "user": %U, "system": %S}' -o "$work/times" \
    timeout 1800 "$program" "$3" --out "$work/$1" "${@:4}" >"$work/log" 2>&1 || status=$?
  ((status <= 1)) || { cat "$work/log" >&2 && exit 2; }
  jq --arg of "$2" 'if $of == "wall" then .wall else (.user + .system) * 100 | round / 100 end' "$work/times"
}

# faster WHAT BEFORE NOW TARGET
faster() { report "$1: $2 s before, $3 s now" "$(jq -n "$2 / $3 * 100 | round / 100")" x '>=' "$4"; }

# beside_release WHAT TARGET wall|cpu COMMAND ARGUMENT... The first round saves the machines.
beside_release() {
  local before now
  for _ in 1 2; do
    before=$(measure before "${@:3}")
    now=$(measure now "${@:3}")
  done
  faster "$1" "$before" "$now" "$2"
}

# POOLCHAOS_BENCH_PROJECT names another project. Each build starts with its downloads, and with no saved machine or run.
audit_speed() {
  install_java
  local project=$work/orders before now
  local -x POOLCHAOS_BENCH_RUN=$work # A machine serves only the environment that it was saved in.
  cp -r --no-preserve=mode "${POOLCHAOS_BENCH_PROJECT:-$root/tests/spring-service}" "$project"
  measure before wall audit "$project" --dry-run >/dev/null
  measure now wall audit "$project" --dry-run >/dev/null
  before=$(measure before wall audit "$project" --jobs 2)
  now=$(measure now wall audit "$project" --jobs 2)
  faster "an audit with its proofs" "$before" "$now" 3
  before=$(measure before wall audit "$project" --jobs 2)
  now=$(measure now wall audit "$project" --jobs 2)
  faster "the same again" "$before" "$now" 10
}

gate_speed() { beside_release "the gate on HikariCP" 2.5 wall run gate-2 --pool hikaricp --jobs 2; }

call_speed() {
  jq -n '{version: 1, clock: "warp", duration: "5m", workload: [{name: "w", every: "250ms", until: "250s", steps: ["read"]}],
    checks: [{kind: "succeeds"}]}' >"$work/calls.json"
  beside_release "host CPU for 1,000 calls on HikariCP" 3 cpu run "$work/calls.json" --pool hikaricp
}

search_rate() { beside_release "a search of 32 scenarios" 2 wall search --pool reference --runs 32 --jobs 2; }
