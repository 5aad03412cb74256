#include "harness/judge/judge.hpp"
#include "tests/support/story.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class ReportPage : public Workspace {
 protected:
  /// Opens a page in Chromium, runs `script` after the page's own, and returns what that returns.
  Json in_browser(const std::string& page, const std::string& script, const Names& flags = {}) const {
    const Path probe =
        write("probe.html",
              read_file(folder / "poolchaos-out" / page) +
                  "<script>const all = (query) => [...document.querySelectorAll(query)];"
                  "const press = (text) => all('button').find((each) => each.textContent === text).click();"
                  "document.title = encodeURIComponent(JSON.stringify((() => {" +
                  script + "})()));</script>");
    Command browser{
        {find_program("chromium").value(), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--user-data-dir=" + (folder / "profile").string(), "--window-size=1200,900", "--dump-dom"},
        {{"HOME", folder}}};
    if (::geteuid() == 0) browser.arguments.emplace_back("--no-sandbox");
    browser.arguments.insert(browser.arguments.end(), flags.begin(), flags.end());
    browser.arguments.push_back("file://" + probe.string());
    const std::string dom = run_to_end(browser, 2min);
    const size_t start = dom.find("<title>") + std::string_view("<title>").size();
    std::string json;
    for (size_t i = start; i < dom.find("</title>"); i += dom[i] == '%' ? 3 : 1) {
      json += dom[i] == '%' ? static_cast<char>(std::stoi(dom.substr(i + 1, 2), nullptr, 16)) : dom[i];
    }
    return Json::parse(json);
  }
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
  EXPECT_EQ(seen.at("whole")[0], "0,5 min,10 min,15 min,20 min,25 min");
  EXPECT_GE(seen.at("retransmissions"), 15);
  EXPECT_EQ(seen.at("parts"), 5);
  EXPECT_THAT(seen.at("tip"), AllOf(HasSubstr("validate: 15 min"), HasSubstr("the kernel gave up")));
  EXPECT_THAT(seen.at("timer"), HasSubstr("set to 5 s"));
  const Path timeline = folder / "poolchaos-out/fifteen-minute-query/unbounded-validation/timeline.json";
  const double call_ends_ms =
      Json::parse(read_file(timeline)).at("calls").at(0).at("to").get<double>() * 1000;
  const std::string zoomed = seen.at("zoomed")[0];
  ASSERT_THAT(zoomed, testing::MatchesRegex("(0,)?([0-9.]+ ms,){2,}[0-9.]+ ms"));
  EXPECT_THAT(std::stod(zoomed.substr(zoomed.rfind(',') + 1)),
              AllOf(testing::Gt(call_ends_ms * 0.7), testing::Le(call_ends_ms * 1.05)))
      << "the axis ends where the call does";
  EXPECT_GT(seen.at("connect"), 20) << "a connect of a few ms is wide enough to see";
  EXPECT_THAT(seen.at("dragged")[0], AllOf(HasSubstr("13 min"), Not(HasSubstr("20 min"))));
  for (const char* view : {"whole", "zoomed", "dragged"})
    EXPECT_EQ(seen.at(view)[0], seen.at(view)[1]) << view;
  EXPECT_NE(in_browser("report.html", "return getComputedStyle(document.body).backgroundColor",
                       {"--blink-settings=preferredColorScheme=0"}),
            seen.at("paper"));
  EXPECT_THAT(read_file(folder / "poolchaos-out/report.html"),
              AllOf(Not(HasSubstr(" src=")), Not(HasSubstr("href=\"h"))));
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
      return {injected: all('img, b').length, plots: all('.plot').length, title: all('h2')[0].textContent, tip: document.getElementById('tip').textContent};)");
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
                                   story.end(12001).history, story.result(checks))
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
