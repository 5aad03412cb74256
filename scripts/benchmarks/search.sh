# shellcheck shell=bash
# The part of scripts/bench that measures `search`. scripts/benchmarks/detection.json has the flawed pools: each is a bundled pool
# (`from`), changed by `with` into a control, and that by `flaw`.
# shellcheck disable=SC2154  # scripts/bench sets the variables.

# Writes flawed.json and control.json, and prints the options that go with them.
detection_pools() {
  jq --arg name "$1" '.[$name]' "$root/scripts/benchmarks/detection.json" >"$work/subject.json"
  local patched='def patched(patch): . * (patch // {}) | del(.. | nulls);'
  jq -s "$patched"'.[1] as $subject | .[0] | patched($subject.with)' \
    "$root/scenarios/pools/$(jq -r .from "$work/subject.json").json" "$work/subject.json" >"$work/control.json"
  jq -s "$patched"'.[1] as $subject | .[0] | patched($subject.flaw)' \
    "$work/control.json" "$work/subject.json" >"$work/flawed.json"
  jq -r '.engine // empty | "--engine", .' "$work/subject.json"
}

control_passes() { timeout 900 "$build/poolchaos" run "$@" --pool "$work/control.json" --out "$work/control" >/dev/null 2>&1; }

# Prints which scenario first gave a finding that the control passes, or "-". The search is stopped there.
first_detection() {
  rm -rf "$work/search"
  timeout 3600 "$build/poolchaos" search --pool "$work/flawed.json" --jobs 2 --out "$work/search" "$@" >"$work/log" 2>&1 &
  local search=$! tried=0 finding first=- running=true
  while [[ $first == - ]]; do
    kill -0 "$search" 2>/dev/null || running=false
    finding=$(jq -c ".findings[$tried] // empty" "$work/search/search.json" 2>/dev/null) || true
    if [[ -n $finding ]]; then
      tried=$((tried + 1))
      ! control_passes "$work/search/findings/$(jq -r .name <<<"$finding").json" || first=$(jq .first_run <<<"$finding")
    elif $running && [[ $(jq .runs "$work/search/search.json" 2>/dev/null) != 100 ]]; then
      sleep 0.5
    elif $running; then
      running=false # All are drawn; one more look, for the last ones' findings.
    else
      break
    fi
  done
  kill -INT "$search" 2>/dev/null || true
  wait "$search" || (($? != 2)) || { cat "$work/log" >&2 && first=error; }
  echo "$first"
}

# Prints "yes" if a scenario of that gate fails the flawed pool and passes the control.
gate_detects() {
  local scenario
  for scenario in "$root/scenarios/$1"/*.json; do
    rm -rf "$work/gate"
    timeout 900 "$build/poolchaos" run "$scenario" "${@:2}" --pool "$work/flawed.json" --out "$work/gate" >/dev/null 2>&1 || true
    compgen -G "$work/gate/*/*/result.json" >/dev/null || { echo error && return; }
    jq -e 'any(.checks[]; .verdict == "fail")' "$work"/gate/*/*/result.json >/dev/null || continue
    if control_passes "$work"/gate/*/*/scenario.json; then echo yes && return; fi
  done
  echo -
}

# POOLCHAOS_BENCH_FLAWS is a regular expression for the rows to make.
detection() {
  install_toolchains
  local name options row='%-40s %8s %8s %8s\n'
  # shellcheck disable=SC2059
  {
    printf "$row" "flaw" search unguided gate
    for name in $(jq -r --arg rows "${POOLCHAOS_BENCH_FLAWS:-}" 'keys_unsorted[] | select(test($rows))' "$root/scripts/benchmarks/detection.json"); do
      mapfile -t options < <(detection_pools "$name")
      printf "$row" "$name" "$(first_detection "${options[@]}")" "$(first_detection --unguided "${options[@]}")" \
        "$(gate_detects gate "${options[@]}")"
    done
  } | tee "$work/table"
  share() { awk -v column="$1" 'NR > 1 { found += $column ~ /^([0-9]+|yes)$/ } END { printf "%.0f", 100 * found / (NR - 1) }' "$work/table"; }
  report "flaws found in 100 runs; unguided $(share 3)%, gate $(share 4)%" "$(share 2)" % '>=' 90
}

search_speed() {
  local start=$SECONDS search process
  timeout 2h "$build/poolchaos" search --pool reference --runs 1000 --jobs 2 --out "$work/search" >"$work/log" &
  search=$!
  while process=$(pgrep -P "$search") || kill -0 "$search" 2>/dev/null; do
    echo "$(jq .runs "$work/search/search.json") $(awk '/VmRSS/ { print $2 }' "/proc/$process/status")"
    sleep 2
  done >"$work/memory" 2>/dev/null
  wait "$search" || { cat "$work/log" >&2 && exit 2; }
  report "search, reference pool: runs a minute, of 1,000" "$((1000 * 60 / (SECONDS - start)))" '' '>=' 30
  resident() { awk -v from="$1" 'NF == 2 && $1 >= from && $1 < from + 100 { print $2 / 1000 }' "$work/memory" | percentile 50; }
  report "the same, memory in runs 900 to 1,000 against 100 to 200, $(resident 100) MB" \
    "$(jq -n "$(resident 900) / $(resident 100) * 100 | round / 100")" x '<=' 1.1
}
