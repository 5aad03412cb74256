#pragma once

#include <string>

#include "harness/history/history.hpp"
#include "reports/run_report.hpp"

namespace poolchaos {

/// Tells how runs go, on standard output. A terminal also gets colour and a live status line; a pipe gets
/// plain lines.
class Terminal {
 public:
  Terminal();

  void begin(const std::string& scenario, const std::string& pool);
  void show(const Json& event, const History& history);
  void show_status(Duration elapsed, std::optional<double> speed_up, const History& history);
  void conclude(const RunReport& report);
  void summarise(const std::vector<RunReport>& reports, const std::string& out);

 private:
  void print(const std::string& line);
  std::string styled(const std::string& text, RunReport::Standing standing) const;

  bool is_live_;
  bool has_colour_;
  bool status_is_shown_ = false;
  size_t events_told_ = 0;
};

}  // namespace poolchaos
