#include "harness/judge/judge.hpp"
#include "tests/support/page_expectations.hpp"
#include "tests/support/story.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class ReportPage : public Workspace {
 protected:
  Json in_browser(const std::string& page, const std::string& script) {
    browser.open(folder / "poolchaos-out" / page);
    return browser.evaluate(script);
  }

  std::string opened_call() { return browser.evaluate("return texts('.chosen')[0]"); }
  std::string address() { return browser.evaluate("return location.hash"); }
  Json axis() { return browser.evaluate("return texts('.tick')"); }

  /// Three calls: of 0.2 s, of 2 s with a timeout, and of 0.6 s.
  void run_three_calls() {
    ASSERT_EQ(
        run(R"("workload": [{"name": "first", "steps": [{"slow": "200ms"}]}, {"name": "second", "at": "500ms", "steps": [{"slow": "1m"}]},
        {"name": "third", "at": "3s", "steps": [{"slow": "600ms"}]}])",
            R"("timeouts": {"statement": "2s", "socket": "8s"})"),
        0);
  }

  Path report() const { return folder / "poolchaos-out/report.html"; }

  Browser browser{folder};
};

TEST_F(ReportPage, DrawsZoomsTogetherAndTellsOnHoverInLightAndDark) {
  ASSERT_EQ(poolchaos({"run", kSource / "scenarios/warp/fifteen-minute-query.json"}), 0);
  const Json seen = in_browser("report.html", R"(
      const axes = () => all('.plot').map((plot) => [...plot.querySelectorAll('.tick')].map((tick) => tick.textContent).join());
      const seen = {links: all('.matrix a').map((link) => document.querySelector(link.hash).tagName), whole: axes()};
      seen.retransmissions = all('.plot')[0].querySelectorAll('.retransmission').length;
      seen.parts = ['.band', '.span.validate', '.count.pool', '.count.servers', '.sign.dns'].filter((part) => all('.plot ' + part).length).length;
      all('.plot .call')[1].dispatchEvent(new PointerEvent('pointermove', {bubbles: true}));
      seen.tip = document.getElementById('tip').textContent;
      seen.timer = all('.timeline')[1].lastChild.textContent;
      all('.plot .call')[0].dispatchEvent(new MouseEvent('click'));
      press('This call');
      seen.zoomed = axes();
      seen.connect = all('.plot')[0].querySelector('.span.connect').getBoundingClientRect().width;
      press('Whole run');
      const box = all('.plot')[0].getBoundingClientRect();
      all('.plot')[0].dispatchEvent(new PointerEvent('pointerdown', {clientX: box.left + box.width / 2}));
      dispatchEvent(new PointerEvent('pointerup', {clientX: box.left + box.width * 0.6}));
      seen.dragged = axes();
      seen.paper = getComputedStyle(document.body).backgroundColor;
      return seen;)");
  EXPECT_EQ(seen.at("links"), Json({"ARTICLE", "ARTICLE"}));
  EXPECT_EQ(seen.at("whole")[0], "0 s,5 min,10 min,15 min,20 min,25 min");
  EXPECT_GE(seen.at("retransmissions"), 15);
  EXPECT_EQ(seen.at("parts"), 5);
  EXPECT_THAT(seen.at("tip"), AllOf(HasSubstr("validate: 15 min"), HasSubstr("the kernel gave up")));
  EXPECT_THAT(seen.at("timer"), HasSubstr("set to 5 s"));
  const Path timeline = folder / "poolchaos-out/fifteen-minute-query/unbounded-validation/timeline.json";
  const double call_ends_ms =
      Json::parse(read_file(timeline)).at("calls").at(0).at("to").get<double>() * 1000;
  const std::string zoomed = seen.at("zoomed")[0];
  ASSERT_THAT(zoomed, testing::MatchesRegex("(0 s,)?([0-9.]+ ms,){2,}[0-9.]+ ms"));
  // The margins are a twentieth of the call each. Both come after a call that begins with the run.
  EXPECT_THAT(std::stod(zoomed.substr(zoomed.rfind(',') + 1)),
              AllOf(testing::Gt(call_ends_ms * 0.7), testing::Le(call_ends_ms * 1.1)))
      << "the axis ends where the call does";
  EXPECT_GT(seen.at("connect"), 20) << "a connect of a few ms is wide enough to see";
  EXPECT_THAT(seen.at("dragged")[0], AllOf(HasSubstr("13 min"), Not(HasSubstr("20 min"))));
  for (const char* view : {"whole", "zoomed", "dragged"})
    EXPECT_EQ(seen.at(view)[0], seen.at(view)[1]) << view;
  browser.prefer_scheme("dark");
  EXPECT_NE(browser.evaluate("return getComputedStyle(document.body).backgroundColor"), seen.at("paper"));
  expect_reads_well(browser, report());
  EXPECT_THAT(read_file(folder / "poolchaos-out/report.html"),
              AllOf(Not(HasSubstr(" src=")), Not(HasSubstr("href=\"h"))));
}

TEST_F(ReportPage, EveryCallIsReachedByKeyboardAndKeptInTheAddress) {
  run_three_calls();
  browser.open(report());
  for (int tabs = 0; browser.evaluate("return document.activeElement.matches('.plot')") == false; ++tabs) {
    ASSERT_LT(tabs, 30);
    browser.type("Tab");
  }
  EXPECT_THAT(opened_call(), HasSubstr("second"));
  EXPECT_THAT(browser.evaluate("return texts('[aria-live] .part').join()"),
              AllOf(testing::ContainsRegex("statement timerfired after [^,]*; set to 2 s"),
                    HasSubstr("socket timerset to 8 s; did not fire"), HasSubstr("acquire timernot set")));
  for (const auto& [key, call] : {std::pair{"ArrowLeft", "first"},
                                  {"ArrowUp", "third"},
                                  {"ArrowLeft", "second"},
                                  {"ArrowRight", "third"}}) {
    browser.type(key);
    EXPECT_THAT(opened_call(), HasSubstr(call)) << key;
  }
  const Json whole = axis();
  browser.type("Enter");
  const Json zoomed = axis();
  EXPECT_NE(zoomed, whole);

  const std::string link = address();
  EXPECT_THAT(link, testing::MatchesRegex("#run-s--p&from=[0-9.]+&to=[0-9.]+&call=3"));
  browser.open(report(), link);
  EXPECT_THAT(opened_call(), HasSubstr("third"));
  EXPECT_EQ(axis(), zoomed);
  browser.evaluate("press('Its start'); press('Its start'); press('Its start')");
  // How the borrow and the statement share that stretch depends on the machine's pace.
  EXPECT_GT(browser.evaluate("return all('.plot .span.acquire, .plot .span.statement')"
                             ".reduce((sum, span) => sum + span.getBBox().width, 0)"),
            300);
  EXPECT_THAT(address(), testing::ContainsRegex("from=[23][.0-9]*&to=3\\.0"));
}

TEST_F(ReportPage, ALinkToARunShowsItWholeAfterAnotherWasZoomed) {
  write("s.json", R"({"version": 1, "pools": {"long": {}, "short": {"timeouts": {"statement": "200ms"}}},
      "workload": [{"name": "w", "steps": [{"slow": "2s"}]}], "checks": [{"kind": "bounded", "within": "5s"}]})");
  ASSERT_EQ(poolchaos({"run", "s.json", "--jobs", "2"}), 0);
  browser.open(report());
  const Json whole = axis();
  browser.evaluate("press('Its end')");
  ASSERT_NE(axis(), whole);
  browser.evaluate("all('.matrix a').at(-1).click()");
  browser.evaluate("");
  EXPECT_EQ(axis(), whole);
  EXPECT_EQ(browser.evaluate("return document.activeElement.id"), "run-s--short");
}

TEST_F(ReportPage, ACopiedLinkKeepsTheKeyboardOnItsTimelineAndShowsWhoseThatIs) {
  run_three_calls();
  for (const int width : {390, 1200}) {
    browser.resize(width, width == 390);
    browser.open(report(), "#run-s--p&from=2.9&to=3.7&call=3");
    EXPECT_EQ(browser.evaluate(R"(const isSeen = (each) => {
          const box = each.getBoundingClientRect();
          return each.contains(document.elementFromPoint(box.left + 5, box.top + 5));
        };
        return [all('article h3')[0], all('.controls')[0], all('.plot')[0]].map(isSeen))"),
              Json({true, true, true}))
        << width;
    browser.type("ArrowLeft");
    EXPECT_THAT(opened_call(), HasSubstr("second"));
  }
}

TEST_F(ReportPage, WhatAMouseShowsIsThereForAFingerAndAsText) {
  ASSERT_EQ(run(R"("workload": [{"name": "w", "steps": [{"slow": "1s"}]}],
      "faults": [{"kind": "shape", "name": "lag", "at": "200ms", "delay": "1ms"}])"),
            0);
  browser.resize(390, true);
  browser.open(report());
  const Json point = browser.evaluate(R"(all('.plot')[0].scrollIntoView({block: 'center'});
      const box = all('.plot .fault')[0].getBoundingClientRect();
      return {x: box.left + box.width / 2, y: box.top + box.height / 2})");
  browser.ask("Input.dispatchTouchEvent", {{"type", "touchStart"}, {"touchPoints", Json::array({point})}});
  browser.ask("Input.dispatchTouchEvent", {{"type", "touchEnd"}, {"touchPoints", Json::array()}});
  browser.evaluate("");
  EXPECT_THAT(browser.evaluate("return texts('#tip:not([hidden])').join()"), HasSubstr("lag (shape) from"));
  browser.evaluate("all('.as-text summary')[0].click()");
  browser.evaluate("");
  EXPECT_THAT(browser.evaluate("return texts('.as-text li').join()"),
              AllOf(HasSubstr("lag (shape) from"), HasSubstr("connections on the network: at most 1")));
}

TEST_F(ReportPage, ScrollingByTouchLeavesNoDragAndNoTip) {
  run_three_calls();
  browser.resize(390, true);
  browser.open(report());
  const Json whole = axis();
  const double top = browser.evaluate(
      "all('.plot')[0].scrollIntoView({block: 'center'}); return "
      "all('.plot')[0].getBoundingClientRect().top");
  const double scrolled = browser.evaluate("return scrollY");
  const auto touch = [&](const char* type, const Json& points) {
    browser.ask("Input.dispatchTouchEvent", {{"type", type}, {"touchPoints", points}});
  };
  for (int step = 0; step < 8; ++step)
    touch(step == 0 ? "touchStart" : "touchMove", Json::array({{{"x", 150}, {"y", top + 20 + (15 * step)}}}));
  touch("touchEnd", Json::array());
  EXPECT_LT(browser.evaluate("return scrollY"), scrolled);
  EXPECT_EQ(browser.evaluate(R"(dispatchEvent(new PointerEvent('pointerup', {clientX: 300}));
      return all('.selection, #tip:not([hidden])').length)"),
            0);
  EXPECT_EQ(axis(), whole);
}

TEST_F(ReportPage, TellsFivePoolsAndTheirOutcomesApartWithoutColour) {
  write("s.json", R"({"version": 1, "pools": {"sound": {}, "known": {"timeouts": {"statement": "100ms"}},
      "broken": {"timeouts": {"statement": "150ms"}}, "mended": {}, "a pool with a rather long name": {"max_size": 2}},
      "expect_fail": {"known": ["succeeds"], "mended": ["succeeds"]},
      "workload": [{"name": "w", "steps": [{"slow": "400ms"}]}], "checks": [{"kind": "succeeds"}]})");
  ASSERT_EQ(poolchaos({"run", "s.json", "--jobs", "2"}), 1);
  expect_reads_well(browser, report());
  EXPECT_EQ(browser.evaluate("return texts('.matrix .verdict')"),
            Json({"✓ pass", "○ fail, known", "✕ fail", "! pass, unexpectedly", "✓ pass"}));
  const Json colours =
      browser.evaluate("return all('.diagnosis').map((each) => getComputedStyle(each).borderLeft)");
  EXPECT_NE(colours.at(0), colours.at(1));
  EXPECT_EQ(browser.evaluate("return all('article').at(-1).id"),
            "run-s--a_20pool_20with_20a_20rather_20long_20name");

  browser.resize(390, true);
  EXPECT_EQ(browser.evaluate("return all('.matrix .verdict').filter((each) => "
                             "each.getBoundingClientRect().right <= 390).length"),
            5);
}

TEST_F(ReportPage, SaysWhatWasUnknownSkippedFlakyOrWorseThanItsBaseline) {
  write("driver.sh", R"(#!/bin/sh
echo '{"event":"hello","protocol":1,"name":"toy","engines":["'$1'"]}' >&4
id=0
while read -r line <&3; do
  case $line in *'"query"'*) mkdir "$2" 2>/dev/null && sleep 1;; *'"close"'*) exit;; esac
  id=$((id + 1)); echo "{\"id\":$id,\"ok\":true}" >&4
done)",
        true);
  write("s.json", R"({"version": 1, "pools": {
      "moody": {"driver": "command", "command": ["./driver.sh", "mariadb", "once"]},
      "mute": {"driver": "command", "command": ["./driver.sh", "mariadb", "."]},
      "foreign": {"driver": "command", "command": ["./driver.sh", "postgresql", "."]}},
      "workload": [{"name": "w", "steps": ["read"]}],
      "checks": [{"kind": "bounded", "within": "500ms"}, {"kind": "timeout_order", "fired": []}]})");
  ASSERT_EQ(poolchaos({"run", "s.json", "--repeat", "2"}), 1);
  expect_reads_well(browser, report());
  EXPECT_THAT(browser.evaluate("return texts('main').join()"),
              AllOf(HasSubstr("? unknown"), HasSubstr("foreign"), HasSubstr("was skipped")));
  EXPECT_THAT(browser.evaluate("return texts('.matrix td')[0]"), HasSubstr("flaky"));

  ASSERT_EQ(poolchaos({"run", "s.json", "--out", "base"}), 3);
  remove(folder / "once");
  ASSERT_EQ(poolchaos({"run", "s.json", "--out", "new"}), 1);
  ASSERT_EQ(poolchaos({"compare", "new", "--baseline", "base"}), 1);
  expect_reads_well(browser, folder / "poolchaos-out/compare.html");
  EXPECT_THAT(browser.evaluate("return texts('.remarks').join()"), HasSubstr("regression: s / moody"));
}

TEST_F(ReportPage, LeadsASweepWithItsAnswerAndPlotsIt) {
  ASSERT_EQ(
      run(R"("workload": [{"name": "w", "steps": ["read"]}], "duration": "3s", "checks": [{"kind": "bounded", "within": "2500ms"}],
      "faults": [{"kind": "drop", "on": {"workload": "w", "before": "query"}}])",
          "", {"--sweep", "timeouts.socket=300ms,2s,none", "--jobs", "3"}),
      1);
  const std::string answer = "Best: p,socket=300ms.";
  EXPECT_THAT(read_file(folder / "poolchaos-out/compare.md"), HasSubstr("Best: "));
  expect_reads_well(browser, folder / "poolchaos-out/compare.html");
  EXPECT_THAT(browser.evaluate("return texts('.lead p')[0]"), testing::StartsWith(answer));
  const Json heights =
      browser.evaluate("return all('.sweep svg .mark.longest').map((mark) => -mark.getBBox().y)");
  ASSERT_GE(heights.size(), 3U);
  EXPECT_LT(heights.at(0), heights.at(1));
}

TEST_F(ReportPage, AThinnedTimelineSaysSoAndKeepsItsOutlier) {
  ASSERT_EQ(
      run(R"("workload": [{"name": "many", "workers": 3, "every": "5ms", "until": "15s", "steps": ["read"]},
      {"name": "rare", "at": "1s", "steps": [{"slow": "6s"}]}], "checks": [{"kind": "succeeds"}])"),
      0);
  expect_reads_well(browser, report());
  EXPECT_THAT(browser.evaluate("return texts('.timeline > .quiet')[0]"), HasSubstr("calls stand for 9001"));
  EXPECT_THAT(opened_call(), HasSubstr("rare"));
}

TEST_F(ReportPage, ShowsEachServersRole) {
  ASSERT_EQ(
      run(R"("servers": {"a": {}, "b": {"replica_of": "a"}}, "faults": [{"kind": "promote", "at": "1s", "server": "b"}],
    "workload": [{"name": "w", "at": "2s", "steps": ["read"]}])"),
      0);
  EXPECT_EQ(in_browser("report.html", "return all('.role').map((role) => role.textContent);"),
            Json({"a: primary", "a: replaced primary", "b: async replica of a", "b: primary"}));
}

TEST_F(ReportPage, MarkupStaysTextAndPasswordsAppearNowhere) {
  const std::string markup = "</div></script><img src=x><b>|[a](b)`&amp;";
  write("driver.sh",
        R"(#!/bin/sh
echo '{"event":"hello","protocol":1,"name":"toy","engines":["mariadb"]}' >&4
read -r open <&3; echo "$open"
echo '{"id":1,"ok":true,"effective":{"settings":{"url":"jdbc:x://u:swordfish@h","dbPassword":"made-up"}}}' >&4
read -r _ <&3; echo '{"id":2,"ok":false,"error":{"message":"hunter2 is wrong )" +
            markup + R"("}}' >&4; read -r _ <&3)",
        true);
  const Json pool{{"driver", "command"},
                  {"command", {"./driver.sh"}},
                  {"connection", {{"password", "hunter2"}}},
                  {"settings", {{markup, markup}, {"url", "jdbc:x://u:swordfish@h?password=opensesame"}}}};
  write("s.json",
        to_text({{"version", 1},
                 {"name", markup},
                 {"description", markup},
                 {"pools", {{markup, pool}, {"..", Json::object()}}},
                 {"servers", {{markup, {{"setup", "CREATE USER u IDENTIFIED BY 'letmein'"}}}}},
                 {"workload", {{{"name", markup}, {"steps", {{{"query", markup}}}}}}},
                 {"faults", {{{"kind", "dns_flip"}, {"name", markup}, {"at", "0s"}, {"to", {markup}}}}},
                 {"checks", {{{"kind", "succeeds"}, {"name", markup}}}}}));
  ASSERT_EQ(poolchaos({"run", "s.json", "--repeat", "2", "--junit", "poolchaos-out/junit.xml"}), 1);
  const Json seen = in_browser("compare.html", R"(
      all('.plot .call')[0].dispatchEvent(new PointerEvent('pointermove', {bubbles: true}));
      return {injected: all('img, b').length, plots: all('.plot').length, title: all('.scenario h2')[0].textContent, tip: document.getElementById('tip').textContent};)");
  EXPECT_EQ(seen.at("injected"), 0);
  EXPECT_EQ(seen.at("plots"), 2);
  EXPECT_THAT(seen.at("title"), HasSubstr(markup));
  EXPECT_THAT(seen.at("tip"), HasSubstr("*** is wrong " + markup));
  EXPECT_THAT(read_file(folder / "poolchaos-out/compare.md"),
              AllOf(HasSubstr("&#60;img src=x&#62;"), Not(testing::ContainsRegex("[<>[`]"))));
  EXPECT_NO_THROW(run_to_end(
      {{find_program("xmllint").value(), "--noout", "--schema",
        Path(POOLCHAOS_PROGRAM).parent_path() / "junit-10.xsd", folder / "poolchaos-out/junit.xml"}},
      1min));

  size_t results = 0;
  std::string everything = output;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "poolchaos-out")) {
    if (entry.is_regular_file()) everything += read_file(entry);
    results += entry.path().filename() == "result.json" ? 1 : 0;
  }
  EXPECT_EQ(results, 4U) << "no name leads out of the folder";
  for (const char* password : {"hunter2", "swordfish", "opensesame", "letmein", "made-up"})
    EXPECT_EQ(everything.find(password), std::string::npos) << password;
}

TEST(TimelineData, KeepsEveryOutlierAndAccountsForEveryCall) {
  Story story;
  for (int i = 1; i <= 12000; ++i)
    i % 3000 == 0 ? story.error(i, i + 0.002) : story.ok(i, i + (i % 1000 == 0 ? 0.5 : 0.002));
  const std::string checks = R"("checks": [{"kind": "bounded", "within": "1s"}])";
  const Json calls = timeline_data(scenario_from(R"({"version": 1, )" + checks + "}"),
                                   story.end(12001).history, story.judged(checks))
                         .at("calls");
  EXPECT_LT(calls.size(), 1000U);
  int accounted = 0;
  int outliers = 0;
  for (const Json& call : calls) {
    accounted += call.value("count", 1);
    outliers += call.at("id").get<int>() % 1000 == 0 && !call.contains("count") ? 1 : 0;
  }
  EXPECT_EQ(accounted, 12000);
  EXPECT_EQ(outliers, 12);
}

}  // namespace
}  // namespace poolchaos
