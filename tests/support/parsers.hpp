#pragma once

#include <functional>
#include <string>
#include <vector>

namespace poolchaos {

/// One of our parsers, for the property tests and the fuzzer.
struct ParserUnderTest {
  std::string name;
  /// Whether it took the input. It throws only if the parser breaks one of its promises.
  bool (*takes)(const std::string& input);
  /// Input that it takes.
  std::vector<std::string> examples;
};

const std::vector<ParserUnderTest>& parsers_under_test();
/// Those of them that read a user's project.
std::vector<ParserUnderTest> project_parsers();

/// Throws unless it is kept.
void promise(bool is_kept, const std::string& what);
/// A user's file is refused only with an Error that has `place` in it.
bool takes_file(const std::string& place, const std::function<void()>& read);

}  // namespace poolchaos
