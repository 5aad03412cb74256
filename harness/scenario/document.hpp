#pragma once

#include <map>
#include <memory>
#include <string>

#include "harness/base/json.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

/// A parsed input file that remembers on which line each value stood.
struct Document {
  Path file;
  Json root;
  /// By place, such as "workload[0].at".
  std::map<std::string, int> lines;
  /// Whether poolchaos wrote it, from input that it had checked. What it names need not exist on this
  /// machine.
  bool is_resolved = false;
  /// The values of its secret parameters, which no message may show.
  std::vector<std::string> secrets;

  /// Allows comments; refuses duplicate keys. Errors name `file` and the line.
  static std::shared_ptr<Document> parse(std::string_view text, const Path& file);
  static std::shared_ptr<Document> load(const Path& file);
  /// One that poolchaos has put together.
  static std::shared_ptr<Document> of(Json root, const Path& shown_as);
};

/// A file of the user's, up to a limit on its size that holds for a pipe too.
std::string read_input(const Path& file);
/// Whether this process has read that file so, by any path.
bool was_read_as_input(const Path& file);

std::string place_of_key(const std::string& parent, const std::string& key);
std::string place_of_item(const std::string& parent, size_t index);

}  // namespace poolchaos
