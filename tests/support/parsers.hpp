#pragma once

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

}  // namespace poolchaos
