#include "harness/project/compose/draft.hpp"

#include "harness/base/passwords.hpp"
#include "harness/base/pattern.hpp"
#include "harness/scenario/service/references.hpp"

namespace poolchaos {

std::string Draft::mark(Marked marked) {
  marked_.push_back(std::move(marked));
  return fmt::format("\x01{}\x02", marked_.size() - 1);
}

void Draft::note_secret_places(const std::string& text) {
  static const Pattern kAfterKey(R"(([\w.-]+)["']?[=:, ]\s*["']?\$\{?(\w+))");
  static const Pattern kInLogin(R"(:\$\{?(\w+)[^@\s/]*@)");
  for (const Match& each : kAfterKey.find_all(text)) {
    if (is_secret_variable(each[1], "text") || lower_case(each[1]).ends_with("pass"))
      secret_names_.push_back(each[2]);
  }
  for (const Match& each : kInLogin.find_all(text)) secret_names_.push_back(each[1]);
}

std::string Draft::protect(const std::string& name, const std::string& value, const Path& from) {
  return may_be_secret(name, value) || (!value.empty() && contains(secret_names_, name))
             ? mark({name, value, from})
             : value;
}

std::string Draft::mark_unset(const std::string& name, bool is_required, const std::string& wanted) {
  return mark({name, std::nullopt, {}, is_required, wanted});
}

std::string Draft::revealed(std::string text) const {
  static const Pattern kMark(R"(\x01(\d+)\x02)");
  for (const Match& each : kMark.find_all(text))
    text = replaced(text, each[0], marked_.at(std::stoul(each[1])).value.value_or(""));
  return text;
}

std::string Draft::reference_to(const Marked& marked) {
  const std::string& name = marked.name;
  if (!marked.value && !marked.is_required && !is_secret_variable(name, "text")) {
    leave(name + " is not set, so it was taken to be empty, as Compose does");
    return "";
  }
  if (!marked.value)
    leave(fmt::format("set {}{}{}, in the environment or in .env", name, marked.wanted.empty() ? "" : " to ",
                      marked.wanted));
  if (marked.file.empty()) return "${" + name + "}";
  if (!reachable_.contains(name)) {
    secret_files.push_back(marked.file);
    reachable_.merge(read_env_file(marked.file, [this](const std::string& earlier) {
      return reachable_.contains(earlier) ? std::optional(reachable_.at(earlier)) : from_environment(earlier);
    }));
  }
  if (reachable_[name] == marked.value) return "${" + name + "}";
  // Two files give that name different values.
  for (const auto& [other, value] : reachable_) {
    if (value == marked.value) return "${" + other + "}";
  }
  leave(fmt::format("set {0}_2 to the {0} of {1}, since another file has that name too", name,
                    marked.file.filename().string()));
  return "${" + name + "_2}";
}

std::string Draft::for_file(const std::string& text) {
  static const Pattern kMark(R"(\x01(\d+)\x02)");
  std::string result = replaced(text, "${", "$${");
  for (const Match& each : kMark.find_all(text))
    result = replaced(result, each[0], reference_to(marked_.at(std::stoul(each[1]))));
  return result;
}

Names Draft::for_file(Names texts) {
  for (std::string& text : texts) text = for_file(text);
  return texts;
}

void Draft::leave(const std::string& words) {
  if (!contains(left, words)) left.push_back(words);
}

}  // namespace poolchaos
