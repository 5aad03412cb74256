#include "tests/support/browser.hpp"

#include <poll.h>

#include <array>

#include "tests/support/workspace.hpp"

namespace poolchaos {

Browser::Browser(const Path& folder) {
  Command chromium{
      {find_program("chromium").value(), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
       "--disable-background-networking", "--disable-component-update", "--disable-sync",
       "--remote-debugging-pipe", "--user-data-dir=" + (folder / "profile").string()},
      {{"HOME", folder}},
      {{3, requests_.read.get()}, {4, replies_.write.get()}}};
  if (::geteuid() == 0) chromium.arguments.emplace_back("--no-sandbox");
  process_.emplace(loop_, chromium);
  replies_.write = {};
  const Json tab = ask("Target.createTarget", {{"url", "about:blank"}}).at("targetId");
  session_ = ask("Target.attachToTarget", {{"targetId", tab}, {"flatten", true}}).at("sessionId");
  for (const char* method : {"Page.enable", "Runtime.enable"}) ask(method);
  ask("Emulation.setFocusEmulationEnabled", {{"enabled", true}});
  resize(1200);
}

Json Browser::next_message() {
  while (received_.find('\0') == std::string::npos) {
    pollfd replies{replies_.read.get(), POLLIN, 0};
    std::array<char, 65536> block;
    const ssize_t size =
        ::poll(&replies, 1, 120'000) == 1 ? ::read(replies.fd, block.data(), block.size()) : 0;
    if (size <= 0) throw Error("Chromium does not answer");
    received_.append(block.data(), size);
  }
  const size_t end = received_.find('\0');
  Json message = Json::parse(received_.substr(0, end));
  received_.erase(0, end + 1);
  if (message.value("method", "") == "Runtime.exceptionThrown") throw Error("the page: {}", to_text(message));
  is_loaded_ |= message.value("method", "") == "Page.loadEventFired";
  return message;
}

Json Browser::ask(const std::string& method, const Json& parameters) {
  Json request{{"id", ++last_id_}, {"method", method}, {"params", parameters}};
  if (!session_.empty()) request["sessionId"] = session_;
  write_all(requests_.write.get(), to_text(request) + '\0', "Chromium");
  Json reply = next_message();
  while (reply.value("id", 0) != last_id_) reply = next_message();
  if (reply.contains("error") || reply.at("result").contains("exceptionDetails"))
    throw Error("{}: {}", method, to_text(reply));
  return reply.at("result");
}

void Browser::open(const Path& page, const std::string& fragment) {
  // A change of the fragment alone would load nothing.
  is_loaded_ = false;
  ask("Page.navigate", {{"url", fmt::format("file://{}?{}{}", page.string(), last_id_, fragment)}});
  while (!is_loaded_) next_message();
}

Json Browser::evaluate(const std::string& script) {
  const std::string expression = R"((async () => {
      const all = (selector) => [...document.querySelectorAll(selector)];
      const texts = (selector) => all(selector).map((each) => each.textContent);
      const press = (text) => all('button').find((each) => each.textContent === text).click();
      await new Promise((go) => requestAnimationFrame(() => setTimeout(go)));)" +
                                 script + "})()";
  return ask("Runtime.evaluate",
             {{"expression", expression}, {"awaitPromise", true}, {"returnByValue", true}})
      .at("result")
      .value("value", Json());
}

void Browser::resize(int width, bool is_phone) {
  ask("Emulation.setDeviceMetricsOverride",
      {{"width", width}, {"height", 844}, {"deviceScaleFactor", 1}, {"mobile", is_phone}});
  ask("Emulation.setTouchEmulationEnabled", {{"enabled", is_phone}});
}

void Browser::prefer_scheme(const std::string& light_or_dark) {
  const Json scheme{{"name", "prefers-color-scheme"}, {"value", light_or_dark}};
  ask("Emulation.setEmulatedMedia", {{"features", Json::array({scheme})}});
}

void Browser::type(const std::string& key) {
  // Tab and Enter act only with their codes.
  Json event{{"key", key}, {"windowsVirtualKeyCode", key == "Tab" ? '\t' : key == "Enter" ? '\r' : 0}};
  if (key == "Enter") event["text"] = "\r";
  for (const char* type : {"keyDown", "keyUp"}) {
    event["type"] = type;
    ask("Input.dispatchKeyEvent", event);
  }
}

Names Browser::accessibility_faults() {
  ask("Runtime.evaluate", {{"expression", read_file(Path(POOLCHAOS_PROGRAM).parent_path() / "axe.min.js")}});
  Names faults;
  for (const char* scheme : {"dark", "light"}) {
    prefer_scheme(scheme);
    for (const Json& fault : evaluate(R"(
        const {violations} = await axe.run({resultTypes: ['violations']});
        return violations.filter((each) => ['serious', 'critical'].includes(each.impact))
          .map((each) => `${each.id}: ${each.nodes[0].html} ${each.nodes[0].failureSummary}`);)"))
      faults.push_back(fmt::format("{}: {}", scheme, fault.get<std::string>()));
  }
  return faults;
}

}  // namespace poolchaos
