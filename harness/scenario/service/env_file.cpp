#include "harness/scenario/service/env_file.hpp"

#include "harness/base/pattern.hpp"

namespace poolchaos {
namespace {

/// The position of the brace that closes the one at `open`.
size_t closing_brace(std::string_view text, size_t open) {
  int depth = 0;
  for (size_t at = open; at < text.size(); ++at) {
    depth += text[at] == '{' ? 1 : text[at] == '}' ? -1 : 0;
    if (depth == 0) return at;
  }
  throw Error("a \"${{\" has no \"}}\"; write \"$$\" for a dollar sign");
}

/// `inside` is what stands between the braces.
std::string value_of_reference(std::string_view inside, const VariableLookUp& look_up,
                               const OnUnset& on_unset) {
  static const Pattern kReference(R"((?s)^([A-Za-z_]\w*)(?:(:?)([-?+])(.*))?$)");
  const Match parts = kReference.find(inside);
  if (!parts) throw Error("expected ${{NAME}} or ${{NAME:-default}}; write \"$$\" for a dollar sign");
  const auto value = look_up(parts[1]);
  const bool is_set = value && (parts[2].empty() || !value->empty());
  if (parts[3] == "+") return is_set ? interpolate(parts[4], look_up, on_unset) : "";
  if (is_set) return *value;
  return parts[3] == "-" ? interpolate(parts[4], look_up, on_unset) : on_unset(parts[1], parts[3] == "?");
}

std::string without_escapes(std::string_view quoted) {
  static const std::map<char, std::string> kEscapes{{'n', "\n"}, {'r', "\r"},  {'t', "\t"},
                                                    {'"', "\""}, {'\\', "\\"}, {'$', "$$"}};
  std::string text;
  for (size_t at = 0; at < quoted.size(); ++at) {
    const bool is_escape = quoted[at] == '\\' && at + 1 < quoted.size() && kEscapes.contains(quoted[at + 1]);
    text += is_escape ? kEscapes.at(quoted[++at]) : std::string(1, quoted[at]);
  }
  return text;
}

}  // namespace

std::string interpolate(std::string_view text, const VariableLookUp& look_up, const OnUnset& on_unset) {
  static const Pattern kBareName(R"(^[A-Za-z_]\w*)");
  std::string result;
  for (size_t dollar = text.find('$'); dollar != std::string_view::npos; dollar = text.find('$')) {
    result += text.substr(0, dollar);
    text.remove_prefix(dollar + 1);
    if (text.starts_with('{')) {
      const size_t end = closing_brace(text, 0);
      result += value_of_reference(text.substr(1, end - 1), look_up, on_unset);
      text.remove_prefix(end + 1);
    } else if (const Match name = kBareName.find(text)) {
      result += value_of_reference(name[0], look_up, on_unset);
      text.remove_prefix(name[0].size());
    } else {
      result += '$';
      text.remove_prefix(text.starts_with('$') ? 1 : 0);
    }
  }
  return result.append(text);
}

Variables read_env_file(const Path& file, const VariableLookUp& outer) {
  static const Pattern kBlank(R"(^(?:\s|#[^\n]*)*)");
  static const Pattern kAssignment(
      R"re(^(?:export[ \t]+)?([\w.\[\]-]+)[ \t]*(?:([=:])[ \t]*(?:'((?:\\'|[^'])*)'|"((?s:\\.|[^"\\])*)"|([^'"\n][^\n]*)?))?[ \t]*(?:#[^\n]*)?(?:\n|$))re");
  const std::string whole =
      replaced(replaced(replaced(read_input(file), "\xEF\xBB\xBF", ""), "\r\n", "\n"), "\r", "\n");
  Variables variables;
  const auto look_up = [&](const std::string& name) {
    const auto value = outer(name);
    return value || !variables.contains(name) ? value : std::optional(variables.at(name));
  };
  const auto as_empty = [](const std::string& /*name*/, bool /*is_required*/) { return ""; };
  for (std::string_view rest = whole;;) {
    rest.remove_prefix(kBlank.find(rest)[0].size());
    if (rest.empty()) return variables;
    const Match line = kAssignment.find(rest);
    try {
      if (!line) throw Error("expected NAME=VALUE, with any quotes closed, in a file saved as UTF-8");
      if (line.has(3)) {
        variables[line[1]] = replaced(line[3], "\\'", "'");
      } else if (line.has(2)) {
        const std::string text =
            line.has(4) ? without_escapes(line[4]) : trimmed(line[5].substr(0, line[5].find(" #")));
        variables[line[1]] = interpolate(text, look_up, as_empty);
      } else if (const auto value = outer(line[1])) {
        variables[line[1]] = *value;
      }
    } catch (const Error& problem) {
      throw Error("{}:{}: {}", file.string(),
                  1 + std::ranges::count(whole.substr(0, whole.size() - rest.size()), '\n'), problem.what());
    }
    rest.remove_prefix(line[0].size());
  }
}

std::optional<std::string> from_environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

}  // namespace poolchaos
