# shellcheck shell=bash
# The part of scripts/bench that sets runs from saved machines, and cold ones, beside the first release.
# shellcheck disable=SC2154  # scripts/bench sets the variables.

first_release=$build/first-release

build_first_release() {
  [[ ! -x $first_release/build/poolchaos ]] || return 0
  say "building the first release in $first_release"
  mkdir -p "$first_release"
  git -C "$root" archive e78c2fa | tar -x -C "$first_release"
  quietly cmake -G Ninja -S "$first_release" -B "$first_release/build"
  quietly cmake --build "$first_release/build" --parallel "$(nproc)" --target poolchaos
}

# seconds_of BUILD COMMAND ARGUMENT... Its checks may fail, but it must run.
seconds_of() {
  local start=${EPOCHREALTIME/,/.} status=0
  timeout 1800 "$1/poolchaos" "$2" --out "$work/out" "${@:3}" >"$work/log" 2>&1 || status=$?
  ((status <= 1)) || { cat "$work/log" >&2 && exit 2; }
  jq -n "${EPOCHREALTIME/,/.} - $start"
}

# beside_first_release WHAT TARGET ROUNDS COMMAND ARGUMENT...
beside_first_release() {
  local round old saved cold
  build_first_release
  seconds_of "$build" "${@:4}" >/dev/null # Saves the machines.
  rm -f "$work"/{old,saved,cold}
  for ((round = 0; round < $3; round++)); do
    seconds_of "$first_release/build" "${@:4}" >>"$work/old"
    seconds_of "$build" "${@:4}" >>"$work/saved"
    seconds_of "$build" "$4" --cold "${@:5}" >>"$work/cold"
  done
  # The least, which leaves out the first release's own fetching and booting.
  old=$(percentile 1 <"$work/old") saved=$(percentile 1 <"$work/saved") cold=$(percentile 1 <"$work/cold")
  report "$1: $old s, and saved $saved s" "$(jq -n "$old / $saved * 100 | round / 100")" x '>=' "$2"
  report "the same with --cold, $cold s" "$(jq -n "$old / $cold * 100 | round / 100")" x '>=' 0.85
}

# The first pool of a scenario of the first release, which both can read.
first_pool_of() {
  build_first_release
  jq '.pools |= (to_entries[:1] | from_entries) | .checks = [{kind: "succeeds"}] | del(.expect_fail)' \
    "$first_release/scenarios/$1.json" >"$work/hang.json"
}

saved_one_query() {
  one_query_scenario
  beside_first_release "one query" 3 5 run "$work/one-query.json" --clock warp
}

saved_reference() {
  first_pool_of warp/fifteen-minute-query
  beside_first_release "the 15 min hang, reference pool" 2.5 3 run "$work/hang.json"
}

saved_druid() {
  first_pool_of libraries/druid-query-stalls-15-minutes
  beside_first_release "the 15 min hang, Druid" 4 3 run "$work/hang.json"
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
  build_first_release
  seconds_of "$first_release/build" run conformance/statements --driver hikaricp >/dev/null # Fetches the pool.
  beside_first_release "the gate on HikariCP" 3.5 1 run "$first_release/scenarios/gate" --pool hikaricp --jobs 2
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
  beside_first_release "a Spring Boot jar's 15 min hang" 10 1 exec "$work/service.json" -- \
    java -jar "$work/service/target/orders.jar"
}
