#include <sstream>

#include "harness/base/error.hpp"
#include "harness/base/passwords.hpp"
#include "harness/host/plan.hpp"

namespace poolchaos {
namespace {

constexpr size_t kMostVariants = 1000;

/// Only the first full stop divides a path: the names of settings and libraries have their own. "none"
/// removes the key.
void set_swept(Json& file, const std::string& path, const std::string& text) {
  const size_t stop = path.find('.');
  Json& holder = stop == std::string::npos ? file : file[path.substr(0, stop)];
  const std::string key = path.substr(stop + 1);
  if (holder.is_null()) holder = Json::object();
  if (!holder.is_object()) throw Error("--sweep {}: \"{}\" has no parts", path, path.substr(0, stop));
  const Json value = Json::parse(text, nullptr, false);
  if (text == "none") {
    holder.erase(key);
  } else {
    holder[key] = value.is_discarded() || path.starts_with("libraries.") ? Json(text) : value;
  }
}

}  // namespace

std::vector<Pool> sweep_pool(const Pool& pool, const Names& sweeps) {
  std::vector<Json> files{pool.file};
  for (const std::string& sweep : sweeps) {
    const size_t equals = sweep.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == sweep.size()) {
      throw Error("--sweep {}: expected a setting and its values, such as timeouts.socket=1s,5s,none", sweep);
    }
    const std::string path = sweep.substr(0, equals);
    // Only a value shows whether the key is spelt right.
    if (sweep.substr(equals + 1) == "none") throw Error("--sweep {}: give a value beside none", sweep);
    for (const Json& base : std::exchange(files, {})) {
      std::istringstream values(sweep.substr(equals + 1));
      int number = 0;
      for (std::string value; std::getline(values, value, ',');) {
        ++number;
        const bool is_secret = names_a_secret(path) || !find_passwords(value).empty();
        Json& file = files.emplace_back(base);
        set_swept(file, path, value);
        file["name"] =
            fmt::format("{},{}{}", base.at("name").get<std::string>(), path.substr(path.find('.') + 1),
                        is_secret ? fmt::format("-{}", number) : "=" + value);
      }
      if (files.size() > kMostVariants) throw Error("--sweep makes over {} pools of one", kMostVariants);
    }
  }
  std::vector<Pool> pools;
  pools.reserve(files.size());
  for (const Json& file : files)
    pools.push_back(read_pool(Node(std::make_shared<Document>(Document{"--sweep", file})), ""));
  return pools;
}

}  // namespace poolchaos
