// For libFuzzer; scripts/suites/fuzz runs it. POOLCHAOS_PARSER names the parser, and POOLCHAOS_CORPUS a
// folder for its examples. Without a name it lists the parsers.

#include <algorithm>
#include <cstdint>

#include "harness/base/error.hpp"
#include "harness/os/files.hpp"
#include "tests/support/parsers.hpp"

namespace {

const poolchaos::ParserUnderTest* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using namespace poolchaos;
  const std::string name = environment("POOLCHAOS_PARSER").value_or("");
  if (name.empty()) {
    for (const ParserUnderTest& parser : parsers_under_test()) fmt::print("{}\n", parser.name);
    std::exit(0);
  }
  const auto found = std::ranges::find(parsers_under_test(), name, &ParserUnderTest::name);
  if (found == parsers_under_test().end()) throw Error("no such parser \"{}\"", name);
  chosen = &*found;
  const Path corpus = environment("POOLCHAOS_CORPUS").value();
  for (size_t i = 0; i < chosen->examples.size(); ++i)
    write_file(corpus / fmt::format("example-{}", i), chosen->examples[i]);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen->takes({data, data + size});
  return 0;
}
