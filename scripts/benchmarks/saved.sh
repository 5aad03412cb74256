# shellcheck shell=bash
# The part of scripts/bench that sets runs from saved machines beside cold ones.
# shellcheck disable=SC2154  # scripts/bench sets the variables.

# seconds_of COMMAND ARGUMENT... Its checks may fail, but it must run.
seconds_of() {
  local start=${EPOCHREALTIME/,/.} status=0
  timeout 1800 "$build/poolchaos" "$1" --out "$work/out" "${@:2}" >"$work/log" 2>&1 || status=$?
  ((status <= 1)) || { cat "$work/log" >&2 && exit 2; }
  jq -n "${EPOCHREALTIME/,/.} - $start"
}

# beside_cold WHAT TARGET ROUNDS COMMAND ARGUMENT...
beside_cold() {
  local round saved cold
  seconds_of "${@:4}" >/dev/null # Saves the machines.
  rm -f "$work"/{saved,cold}
  for ((round = 0; round < $3; round++)); do
    seconds_of "${@:4}" >>"$work/saved"
    seconds_of "$4" --cold "${@:5}" >>"$work/cold"
  done
  saved=$(percentile 1 <"$work/saved") cold=$(percentile 1 <"$work/cold")
  report "$1: cold $cold s, and saved $saved s" "$(jq -n "$cold / $saved * 100 | round / 100")" x '>=' "$2"
}

first_pool_of() {
  jq '.pools |= (to_entries[:1] | from_entries) | .checks = [{kind: "succeeds"}] | del(.expect_fail)' \
    "$root/scenarios/$1.json" >"$work/hang.json"
}

saved_one_query() {
  one_query_scenario
  beside_cold "one query" 3 5 run "$work/one-query.json" --clock warp
}

saved_reference() {
  first_pool_of warp/fifteen-minute-query
  beside_cold "the 15 min hang, reference pool" 2.5 3 run "$work/hang.json" --follow always
}

saved_druid() {
  first_pool_of libraries/druid-query-stalls-15-minutes
  beside_cold "the 15 min hang, Druid" 4 3 run "$work/hang.json" --follow always
}

# megabytes_of ARGUMENT... The peak resident size of a run's largest process, which is QEMU.
megabytes_of() {
  /usr/bin/time -q -f %M -o "$work/peak" timeout 900 "$build/poolchaos" run --out "$work/out" "$@" >"$work/log" 2>&1 ||
    { cat "$work/log" >&2 && exit 2; }
  jq '. * 1024 / 1e6 | round' "$work/peak"
}

saved_memory() {
  local scenario saved cold
  for scenario in fifteen-minute-query druid-query-stalls-15-minutes; do
    megabytes_of "$scenario" >/dev/null # Saves the machines.
    saved=$(megabytes_of "$scenario")
    cold=$(megabytes_of "$scenario" --cold)
    report "peak memory of $scenario, saved, beside cold" "$saved" MB '<=' "$cold"
  done
}

saved_gate() {
  beside_cold "the gate on HikariCP" 3.5 1 run gate --pool hikaricp --jobs 2
}

build_service() {
  [[ ! -d $work/service ]] || return 0
  install_java
  cp -r --no-preserve=mode "${POOLCHAOS_BENCH_SERVICE:-$root/tests/spring-service}" "$work/service"
  quietly mvn --batch-mode -f "$work/service" "-Dmaven.repo.local=$cache/maven-repository" package
}

# POOLCHAOS_BENCH_SERVICE names another Spring Boot project that makes target/orders.jar and answers /orders.
saved_service() {
  build_service
  jq -n --arg url "http://localhost:8080/${POOLCHAOS_BENCH_SERVICE:+orders}" '{version: 1, clock: "warp",
    duration: "20m", dns: {names: ["orders-db.internal"]},
    workload: [{name: "warm", steps: [{http: $url}, {wait: "100ms"}, {http: $url}]}],
    faults: [{kind: "drop", on: {workload: "warm", before: "http", nth: 2}}],
    checks: [{kind: "bounded", within: "1m"}]}' >"$work/service.json"
  beside_cold "a Spring Boot jar's 15 min hang" 6 1 exec "$work/service.json" --clock warp --follow always -- \
    java -jar "$work/service/target/orders.jar"
}
