#pragma once

#include "harness/experiments/search/test_case.hpp"

namespace poolchaos {

/// Is given some test cases, and answers with the position of the first that still fails, if one does.
using FirstThatFails = std::function<std::optional<size_t>(const std::vector<TestCase>&)>;

/// Takes out faults, work and keys, and rounds times, wherever that keeps the test case fair and
/// failing. It asks about up to `at_once` test cases at a time.
TestCase shrunk(TestCase test_case, size_t at_once, const FirstThatFails& first_that_fails);

}  // namespace poolchaos
