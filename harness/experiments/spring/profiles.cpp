#include "harness/base/error.hpp"
#include "harness/experiments/spring/configuration.hpp"

namespace poolchaos {
namespace {

class ProfileCondition {
 public:
  ProfileCondition(std::string_view text, const Names& active) : rest_(text), active_(active) {}

  bool evaluate() {
    bool holds = chain(0);
    while (take(',')) holds = chain(0) || holds;
    if (!rest_.empty()) fail();
    return holds;
  }

 private:
  [[noreturn]] static void fail() { throw Error("expected profiles such as: prod & !(eu | us)"); }

  bool take(char sign) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// Spring does not let "&" and "|" mix without brackets.
  bool chain(int depth) {
    bool holds = term(depth);
    if (take('&')) {
      do holds = term(depth) && holds;
      while (take('&'));
    } else {
      while (take('|')) holds = term(depth) || holds;
    }
    return holds;
  }

  bool term(int depth) {
    constexpr int kDeepest = 64;
    if (depth > kDeepest) fail();
    if (take('!')) return !term(depth + 1);
    if (take('(')) {
      const bool holds = chain(depth + 1);
      if (!take(')')) fail();
      return holds;
    }
    const std::string_view name = rest_.substr(0, rest_.find_first_of(" ,&|!()"));
    if (name.empty()) fail();
    rest_.remove_prefix(name.size());
    return contains(active_, name);
  }

  std::string_view rest_;
  const Names& active_;
};

}  // namespace

bool profiles_match(std::string_view condition, const Names& active) {
  return ProfileCondition(condition, active).evaluate();
}

}  // namespace poolchaos
