// Runs the commands of the README and the tutorial, and holds the output that they show against the real one.
//
// A `console` block has commands after "$ ", and lines that they print, in order. "..." stands for any lines,
// or for the rest of one. `from=FOLDER` in the block's first line starts it in a copy of that folder, less
// any file in `without=`; otherwise it goes on where the last block ended. A block with `file=NAME` is saved
// there.
#include <regex>

#include "tests/support/programs.hpp"

namespace poolchaos {
namespace {

struct Block {
  Names info;
  Names lines;

  std::string option(const std::string& name) const {
    const auto found =
        std::ranges::find_if(info, [&](const std::string& each) { return each.starts_with(name + "="); });
    return found == info.end() ? "" : found->substr(name.size() + 1);
  }
};

/// Those under the heading that begins so, or all.
std::vector<Block> blocks_of(const std::string& page, const std::string& heading = "") {
  std::vector<Block> blocks;
  bool is_wanted = heading.empty();
  bool is_inside = false;
  for (const std::string& line : split(read_file(kSource / page), '\n')) {
    if (!is_inside && !heading.empty() && line.starts_with("## "))
      is_wanted = line.starts_with("## " + heading);
    if (line.starts_with("```")) {
      is_inside = !is_inside;
      if (is_inside && is_wanted) blocks.push_back({split(line.substr(3), ' ')});
    } else if (is_inside && is_wanted) {
      blocks.back().lines.push_back(line);
    }
  }
  return blocks;
}

/// Without what differs from one run to the next: the date, measured times, and the width of columns.
std::string steady(const std::string& line) {
  static const std::regex kTime(R"(\d{4}-\d\d-\d\d|(over )?\b[\d.]+ (h|min|ms|s)\b( \d+ (min|s)\b)*)");
  static const std::regex kSpace(R"(\s+)");
  return trimmed(std::regex_replace(std::regex_replace(line, kTime, "#"), kSpace, " "));
}

class Manual : public Programs {
 protected:
  Manual() {
    use_python_examples();
    save_machines();
    variables["PATH"] = fmt::format("{}:{}:/usr/local/go/bin", Path(POOLCHAOS_PROGRAM).parent_path().string(),
                                    environment("PATH").value_or(""));
  }

  void follow(const std::vector<Block>& blocks) {
    ASSERT_FALSE(blocks.empty());
    for (const Block& block : blocks) {
      if (const std::string from = block.option("from"); !from.empty()) {
        place_ = folder / std::to_string(++copies_) / Path(from).filename();
        make_directories(place_);
        copy(kSource / from, place_, std::filesystem::copy_options::recursive);
        if (!block.option("without").empty()) remove(place_ / block.option("without"));
      }
      if (!block.option("file").empty())
        write_file(place_ / block.option("file"), join(block.lines, "\n") + "\n");
      if (block.info.at(0) == "console") play(block);
    }
  }

 private:
  void play(const Block& block) {
    Names printed;
    for (const std::string& line : block.lines) {
      if (line.starts_with("$ ")) {
        printed = split(enter(line.substr(2)), '\n');
        continue;
      }
      const std::string shown = steady(line);
      if (shown.empty() || shown == "...") continue;
      const auto found = std::ranges::find_if(printed, [&](const std::string& each) {
        return shown.ends_with(" ...") ? steady(each).starts_with(shown.substr(0, shown.size() - 4))
                                       : steady(each) == shown;
      });
      ASSERT_NE(found, printed.end()) << "it did not print: " << line << "\nbut:\n" << output;
      printed.erase(printed.begin(), found + 1);
    }
  }

  std::string enter(const std::string& line) {
    if (line.starts_with("cd ")) {
      place_ /= line.substr(3);
      return "";
    }
    Running running(
        {.arguments = {"/bin/bash", "-c", "exec " + line}, .environment = variables, .folder = place_});
    // A whole audit beside other tests takes longer than wait() allows.
    running.loop.run_until([&] { return !running.process->running(); }, 15min);
    const std::string ending = running.wait();
    output = running.output;
    // An audit that finds something exits with 1.
    EXPECT_TRUE(ending == "exited with status 0" ||
                (ending == "exited with status 1" && line.starts_with("poolchaos audit")))
        << line << " " << ending;
    return output;
  }

  Path place_ = folder;
  int copies_ = 0;
};

const Names kRoutes{"From your service", "Audit a configuration", "Reproduce an incident", "Inject faults"};

TEST_F(Manual, LeadsFromAServiceToAFix) {
  follow(blocks_of("README.md", kRoutes[0]));
}
TEST_F(Manual, AuditsAConfiguration) {
  follow(blocks_of("README.md", kRoutes[1]));
}
TEST_F(Manual, ReproducesAnIncident) {
  follow(blocks_of("README.md", kRoutes[2]));
}
TEST_F(Manual, RunsATest) {
  follow(blocks_of("README.md", kRoutes[3]));
}
TEST_F(Manual, TakesTheTutorialToItsEnd) {
  follow(blocks_of("docs/guides/tutorial.md"));
}

/// The commands that install need a fresh system, so the suites that make one must have them.
TEST_F(Manual, ShowsNoCommandThatNothingRuns) {
  const std::string suites =
      read_file(kSource / "scripts/suites/release") + read_file(kSource / "scripts/fresh-debian");
  size_t played = 0;
  for (const std::string& route : kRoutes)
    played += std::ranges::count(blocks_of("README.md", route), "console",
                                 [](const Block& each) { return each.info.at(0); });
  for (const Block& block : blocks_of("README.md")) {
    if (block.info.at(0) == "console") --played;
    for (const std::string& line : block.info.at(0) == "sh" ? block.lines : Names()) {
      const std::string command = trimmed(line.substr(0, line.find('#')));
      EXPECT_THAT(suites, testing::HasSubstr(
                              command.starts_with("sudo apt-get install ./") ? "/poolchaos_*.deb" : command));
    }
  }
  EXPECT_EQ(played, 0U);
}

TEST_F(Manual, HasNoLinkThatLeadsNowhere) {
  std::vector<Path> pages{kSource / "README.md", kSource / "CHANGELOG.md"};
  for (const auto& each : std::filesystem::recursive_directory_iterator(kSource / "docs")) {
    if (each.path().extension() == ".md") pages.push_back(each);
  }
  const auto anchors_of = [](const Path& page) {
    Names anchors;
    for (const std::string& line : split(read_file(page), '\n')) {
      if (line.starts_with('#'))
        anchors.push_back(replaced(
            trimmed(std::regex_replace(lower_case(line), std::regex("[^-a-z0-9_ ]"), "")), " ", "-"));
    }
    return anchors;
  };
  const std::regex link(R"(\]\(([^)#:\s]*)(#([^)\s]*))?\))");
  for (const Path& page : pages) {
    const std::string text = read_file(page);
    for (std::sregex_iterator each(text.begin(), text.end(), link); each != std::sregex_iterator(); ++each) {
      const Path target = (*each)[1].length() == 0 ? page : page.parent_path() / (*each)[1].str();
      EXPECT_TRUE(exists(target) && (!(*each)[3].matched || contains(anchors_of(target), (*each)[3].str())))
          << page << ": " << each->str();
    }
  }
}

}  // namespace
}  // namespace poolchaos
