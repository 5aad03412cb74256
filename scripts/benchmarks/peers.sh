# shellcheck shell=bash
# The part of scripts/bench that sets poolchaos beside Toxiproxy, and the reference pool beside a bare client.
# shellcheck disable=SC2154  # scripts/bench sets the variables.

toxiproxy=$build/toxiproxy/server

install_toxiproxy() {
  [[ ! -x $toxiproxy ]] || return 0
  say "building Toxiproxy with Go, into ${toxiproxy%/*}"
  PATH=$PATH:/usr/local/go/bin GOBIN=${toxiproxy%/*} \
    quietly "${POOLCHAOS_GO:-go}" install github.com/Shopify/toxiproxy/v2/cmd/server@v2.11.0
}

# All in one lab: a second MariaDB on the client's loopback is the baseline, and Toxiproxy stands in front of that.
round_trip() {
  install_toxiproxy
  build_project -DBUILD_TESTING=ON round_trip
  jq -n '{version: 1, duration: "5m", checks: [{kind: "succeeds"}],
          workload: [{name: "none", steps: [{http: "http://localhost:8474/version"}], at: "30s"}]}' >"$work/peers.json"
  jq -n '[{name: "db", listen: "127.0.0.1:3308", upstream: "127.0.0.1:3307"}]' >"$work/proxies.json"
  mkdir -p "$work/data"
  cat >"$work/peers" <<'SCRIPT'
PATH=$PATH:/usr/sbin
mariadbd --no-defaults --datadir="$1/data" --socket="$1/socket" --user="$(id -un)" --skip-grant-tables --port=3307 &
"$2" -config "$1/proxies.json" &
sleep 5
"$3" bare:127.0.0.1:3307 bare:db.test:3306 bare:127.0.0.1:3308 >"$1/medians"
wait
SCRIPT
  timeout 400 "$build/poolchaos" exec "$work/peers.json" --out "$work/out" -- \
    sh "$work/peers" "$work" "$toxiproxy" "$build/tests/round_trip" >"$work/log" 2>&1 || true
  local direct lab proxied
  { read -r direct && read -r lab && read -r proxied; } <"$work/medians" ||
    { cat "$work/log" >&2 && exit 2; }
  echo "SELECT 1, median microseconds: loopback $direct, lab $lab, Toxiproxy $proxied"
  report "time that the lab adds, against what Toxiproxy adds" \
    "$(jq -n "($lab - $direct) / ($proxied - $direct) * 100 | round / 100")" x '<=' 0.2
}

# Whether a client shares a core with its session's thread changes a round trip by more than the pool does, and the
# scheduler decides that for each connection. So both placements are measured, each by itself.
pool_overhead() {
  build_project -DBUILD_TESTING=ON round_trip
  jq -n '{version: 1, duration: "5m", checks: [{kind: "succeeds"}]}' >"$work/overhead.json"
  local cores core place=same
  mapfile -t cores < <(taskset -cp $$ | sed 's/.* //' | tr , '\n' | awk -F- '{ for (i = $1; i <= $NF; i++) print i }')
  for core in "${cores[@]:0:2}"; do
    for _ in {1..9}; do
      # shellcheck disable=SC2016  # The inner shell expands them.
      timeout 400 taskset -c "${cores[0]}" "$build/poolchaos" exec "$work/overhead.json" --out "$work/out" -- \
        sh -c 'taskset -c "$0" "$1" bare:db.test:3306 pool:db.test:3306 >"$2"' \
        "$core" "$build/tests/round_trip" "$work/medians" >"$work/log" 2>&1 || { cat "$work/log" >&2 && exit 2; }
      jq -s '.[1] / .[0]' "$work/medians"
    done >"$work/ratios"
    report "reference pool against a bare client, $place core, median of 9" "$(percentile 50 <"$work/ratios")" x '<=' 1.1
    place=other
  done
}

# From 3 s on, either a drop or Toxiproxy's timeout toxic swallows everything. The pools have only the kernel's timers.
kernel_timers() {
  install_toxiproxy
  local timer way fired=()
  mkdir -p "$work/timers"
  for timer in retransmission user-timeout keepalive; do
    for way in drop toxic; do
      jq -n --arg timer $timer --arg way $way --arg toxiproxy "$toxiproxy" '
        {version: 1, duration: "45s", checks: [{kind: "bounded", within: "1h"}],
         workload: [{name: "warm", steps: ["read"]}, {name: "w", at: "5s", steps: ["read"]}]}
        | if $timer == "retransmission" then .client.sysctl["net.ipv4.tcp_retries2"] = 3
          elif $timer == "user-timeout" then .pools.default.settings.tcp_user_timeout = "3s"
          else .pools.default.settings.tcp_keepalive = {idle: "2s", interval: "1s", count: 2}
            | .workload[1] += {at: "1s", steps: [{slow: "5s"}]} end
        | if $way == "drop" then .faults = [{kind: "drop", at: "3s"}]
          else .servers = {proxy: {engine: "command", speaks: "mariadb", command: ["sh", "{folder}/start", $toxiproxy, "{folder}"],
            files: {"proxies.json": ([{name: "db", listen: "{address}:{port}", upstream: "a.db.test:3306"}] | tojson),
              "toxic.json": ({type: "timeout", attributes: {timeout: 0}} | tojson),
              start: ["\"$1\" -config \"$2/proxies.json\" &", "sleep 3.5",
                      "curl -sSf -m 5 --noproxy localhost -d @\"$2/toxic.json\" localhost:8474/proxies/db/toxics && wait"]}}, a: {}} end
      ' >"$work/timers/$timer-$way.json"
      timeout 120 "$build/poolchaos" run "$work/timers/$timer-$way.json" --out "$work/out" >"$work/log" 2>&1 ||
        [[ $? == 3 ]] || { cat "$work/log" >&2 && exit 2; }
      jq -r --arg what "$timer under the $way" '.workloads.w.slowest
        | "\($what): \(.outcome) after \(.duration_s * 10 | round / 10) s, fired \(.fired)"' \
        "$work/out/$timer-$way/default/result.json"
    done
    fired+=("$work/out/$timer-drop/default/result.json")
  done
  report "kernel timers that fire under the drop" \
    "$(jq -s 'map(select(.workloads.w.slowest.ended_by == "os")) | length' "${fired[@]}")" '' '==' 3
}
