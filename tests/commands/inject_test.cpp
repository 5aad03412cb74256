#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// The host under test is a lab's client namespace, with servers a and b. Nothing runs outside it.
class Injections : public Workspace {
 protected:
  void in_a_lab(const std::string& script, const std::string& clock = "real") {
    write("s.json", R"({"version": 1, "duration": "5m", "servers": {"a": {}, "b": {}},
                        "checks": [{"kind": "bounded", "within": "1d"}]})");
    write("script", R"sh(#!/bin/bash
PATH=$PATH:/usr/sbin
poolchaos=$1
query() { mariadb -h "$1.db.test" -u poolchaos --connect-timeout "${2:-1}" -e 'DO 1' 2>/dev/null; }
look() { echo "$1: a $(query a && echo up || echo down), b $(query b && echo up || echo down)"; }
pace() {
  local start=${EPOCHREALTIME/./}
  query "$1" 9 && (( ${EPOCHREALTIME/./} - start > 900000 )) && echo slow || echo fast
}
time_it() { echo "$1: a $(pace a), b $(pace b)"; }
start() { exec 5< <(exec "$poolchaos" inject "$@"); injector=$!; read -rt 30 -u 5 line; echo "$line"; }
)sh" + script + "\ntrue\n",
          true);
    ASSERT_EQ(poolchaos({"exec", "s.json", "--clock", clock, "--", "./script", POOLCHAOS_PROGRAM}), 0);
  }
};

TEST_F(Injections, ADropTouchesOneDestinationAndNoOtherRules) {
  in_a_lab(R"sh(iptables -A OUTPUT -d 10.9.9.9 -j DROP; rules=$(iptables -S)
start drop --to a.db.test:3306 --for 5s; look during; wait $injector; look after
[[ $rules == *10.9.9.9* && $(iptables -S) == "$rules" ]] && echo rules kept)sh");
  EXPECT_THAT(output, AllOf(HasSubstr("during: a down, b up"), HasSubstr("after: a up, b up"),
                            HasSubstr("rules kept")));
}

TEST_F(Injections, ADropEndsOnTimeIfPoolchaosIsKilledOrStopped) {
  in_a_lab(
      R"sh(start drop --to a.db.test:3306 --for 1h; look first; kill -KILL $injector; sleep 1; look killed
start drop --to a.db.test:3306 --for 4s; kill -STOP $injector; look second; sleep 4; look stopped)sh");
  EXPECT_THAT(output, AllOf(HasSubstr("first: a down"), HasSubstr("killed: a up"),
                            HasSubstr("second: a down"), HasSubstr("stopped: a up")));
}

TEST_F(Injections, AResetBreaksOpenConnectionsAndRefusesNewOnes) {
  in_a_lab(R"sh((sleep 2; echo 'DO 1;') | mariadb -h a.db.test -u poolchaos --skip-reconnect &
client=$!; sleep 1; start reset --to a.db.test:3306 --for 4s; wait $client || echo broken
mariadb -h a.db.test -u poolchaos --connect-timeout 60 -e 'DO 1'; look during; wait $injector; look after)sh");
  EXPECT_THAT(output, AllOf(HasSubstr("broken"), HasSubstr("Can't connect"),
                            HasSubstr("during: a down, b up"), HasSubstr("after: a up, b up")));
}

// The warp clock's kernel has netem, whatever the host's has.
TEST_F(Injections, ShapingSlowsOneDestinationAndGoesAfterAKill) {
  in_a_lab(R"sh(start shape --to a.db.test:3306 --delay 400ms --for 1h; time_it during
kill -KILL $injector; sleep 1; time_it after; tc qdisc show | grep -q htb || echo no queue
"$poolchaos" inject shape --to a.db.test:3306 --delay 400ms --for 20s --dry-run | sh -e &
sleep 5; time_it printed; wait $! && time_it undone)sh",
           "warp");
  EXPECT_THAT(output,
              AllOf(HasSubstr("during: a slow, b fast"), HasSubstr("after: a fast"), HasSubstr("no queue"),
                    HasSubstr("printed: a slow, b fast"), HasSubstr("undone: a fast")));
}

TEST_F(Injections, TheDryRunChangesNothingAndItsCommandsDoTheSame) {
  in_a_lab(R"sh(for kind in drop reset; do
  commands=$("$poolchaos" inject $kind --to a.db.test:3306 --for 5s --dry-run); look "before $kind"
  sh -ec "$commands" & sleep 2; look "$kind"; wait $! && look "after $kind"
done)sh");
  for (const std::string kind : {"drop", "reset"}) {
    EXPECT_THAT(output, AllOf(HasSubstr("before " + kind + ": a up"), HasSubstr(kind + ": a down, b up"),
                              HasSubstr("after " + kind + ": a up")));
  }
}

TEST_F(Injections, ThePrintedScriptUndoesItselfWhenInterruptedOrWhenAStepFails) {
  in_a_lab(R"sh("$poolchaos" inject drop --to a.db.test:3306 --for 1m --dry-run >drop.sh
rules() { iptables -S | grep -c DROP; }
for signal in HUP INT TERM; do
  env --default-signal=INT sh drop.sh &
  for _ in {1..200}; do (($(rules) == 4)) && break; sleep 0.1; done
  kill -$signal $!; wait $!; echo "$signal: status $?, $(rules) rules"
done
mkdir bin; printf '#!/bin/sh\n[ "$1 $2" != "-I FORWARD" ] || exit 9\nexec %s "$@"' "$(command -v iptables)" >bin/iptables
chmod +x bin/iptables; PATH=$PWD/bin:$PATH timeout 20 sh drop.sh; echo "failed: status $?, $(rules) rules"; look after)sh");
  EXPECT_THAT(output, AllOf(HasSubstr("HUP: status 129, 0 rules"), HasSubstr("INT: status 130, 0 rules"),
                            HasSubstr("TERM: status 143, 0 rules"), HasSubstr("failed: status 9, 0 rules"),
                            HasSubstr("after: a up")));
}

TEST_F(Injections, NeedADestinationAndADuration) {
  EXPECT_EQ(poolchaos({"inject", "drop", "--dry-run", "--for", "1s"}), 2);
  EXPECT_THAT(output, HasSubstr("--to HOST:PORT"));
  EXPECT_EQ(poolchaos({"inject", "drop", "--dry-run", "--to", "127.0.0.1:1"}), 2);
  EXPECT_THAT(output, HasSubstr("--for"));
}

}  // namespace
}  // namespace poolchaos
