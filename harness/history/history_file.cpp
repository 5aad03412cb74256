#include <fcntl.h>

#include "harness/base/error.hpp"
#include "harness/history/history.hpp"
#include "harness/os/stream.hpp"

namespace poolchaos {

History load_history(const Path& file) {
  const Fd input = open_file(file, O_RDONLY);
  History history(absolute(file).parent_path());
  Event event;
  LineSplitter lines;
  size_t number = 0;
  const Reader::OnBytes on_line = [&](std::string_view line) {
    ++number;
    try {
      event.read(line);
      history.add(event);
    } catch (const std::exception& problem) {
      throw Error("{}:{}: {}", file.string(), number, problem.what());
    }
  };
  std::vector<char> block(1 << 18);
  while (const ssize_t size =
             checked(::read(input.get(), block.data(), block.size()), "read " + file.string())) {
    lines.feed({block.data(), static_cast<size_t>(size)}, on_line);
  }
  return history;
}

}  // namespace poolchaos
