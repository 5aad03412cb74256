# shellcheck shell=bash
# The part of scripts/bench for users' own applications and tests.
# shellcheck disable=SC2154  # scripts/bench sets the variables.

# POOLCHAOS_BENCH_SERVICE names another Spring Boot project that makes target/orders.jar and has an app.json.
app_gate() {
  local saved cold gate=(exec gate --clock warp --jobs 2 --app "$work/service/app.json")
  local -x DB_HOST=db.test
  build_service
  seconds_of "${gate[@]}" -- java -jar "$work/service/target/orders.jar" >/dev/null # Saves the machines.
  saved=$(seconds_of "${gate[@]}" -- java -jar "$work/service/target/orders.jar")
  cold=$(seconds_of "${gate[@]}" --cold -- java -jar "$work/service/target/orders.jar")
  report "the gate on a Spring Boot jar, $saved s, to --cold, $cold s" \
    "$(jq -n "$saved / $cold * 100 | round / 100")" x '<=' 0.2
}

# in_a_lab COMMAND...
in_a_lab() { timeout 1800 "$build/poolchaos" test --out "$work/out" -- "$@"; }

api_latency() {
  # shellcheck disable=SC2016  # The inner shell expands it.
  in_a_lab bash -ec 'for _ in {1..100}; do
      for fault in \"drop\" \"reset\" "\"idle_kill\", \"after\": \"1s\"" \"freeze\" "\"shape\", \"delay\": \"1ms\""; do
        curl -sf --noproxy "*" -o /dev/null -w "%{time_total}\n" -d "{\"kind\": $fault}" "$POOLCHAOS_API/faults"
        curl -sf --noproxy "*" -o /dev/null -X DELETE "$POOLCHAOS_API/faults"
      done
    done' | jq '. * 1000' >"$work/times"
  report "a fault asked for and in force, median of $(wc -l <"$work/times")" "$(percentile 50 <"$work/times")" ms '<=' 5
  printf '%-62s %9s ms\n' "the same, p99" "$(percentile 99 <"$work/times")"
}

# A schema cannot say which servers a lab has, so a request that it allows may still be refused.
api_fuzz() {
  local tool=$build/schemathesis status=0
  [[ -d $tool ]] || quietly python3 -m pip install --no-input --target "$tool" 'schemathesis>=4,<5'
  # shellcheck disable=SC2016  # The inner shell expands it.
  (cd "$work" && PYTHONPATH=$tool no_proxy='*' in_a_lab sh -c '"$0" run "$POOLCHAOS_API/openapi.json" --checks all \
    --exclude-checks positive_data_acceptance' "$tool/bin/schemathesis") >"$work/fuzzed" || status=$?
  tail -n "$((status == 0 ? 4 : 200))" "$work/fuzzed"
  report "schemathesis on the API, exit status" "$status" '' '==' 0
}
