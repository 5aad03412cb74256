add_subdirectory(reference)

# So that the tests' own programs find the bundled files as poolchaos does.
file(CREATE_LINK ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/poolchaos-sources SYMBOLIC)

add_library(test_support STATIC)
add_sources_by_folder(test_support support)
target_link_libraries(test_support PUBLIC whole_harness reference_protocol GTest::gmock_main)
target_compile_definitions(test_support PUBLIC
  POOLCHAOS_SOURCE="${PROJECT_SOURCE_DIR}" POOLCHAOS_PROGRAM="$<TARGET_FILE:poolchaos>")
# Test code is long and runs once, so optimising it costs more than it saves.
target_compile_options(test_support PUBLIC -O0)

# In seconds. A sanitizer's code is several times slower, above all under emulation.
set(limit 400)
set(long_limit 900)
set(longest_limit 1800)
if(POOLCHAOS_SANITIZE)
  set(limit 1200)
  set(long_limit 2700)
  set(longest_limit 5400)
endif()

# Tests that need no network, tests of the program against real packets, on each engine, of each driver, of reports,
# of the commands beside `run`, and of random scenarios against an oracle.
foreach(kind unit lab engines drivers reports commands property)
  add_executable(${kind}_tests)
  add_sources_by_folder(${kind}_tests ${kind})
  target_link_libraries(${kind}_tests PRIVATE test_support)
  add_dependencies(${kind}_tests poolchaos)
  set(discovery TEST_PREFIX ${kind}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
  set(long_reports WarpSearches.Keep*:Proofs.RefuseATest*:Proofs.ShowAHarmful*)
  gtest_discover_tests(${kind}_tests ${discovery} TEST_FILTER -Audits.*:Manual.*:*Junit*Example:RandomScenarios.*:${long_reports}
    PROPERTIES TIMEOUT ${limit})
  if(kind STREQUAL commands)
    # An audit makes several runs at once.
    gtest_discover_tests(commands_tests ${discovery} TEST_FILTER Audits.* PROPERTIES TIMEOUT ${long_limit} PROCESSORS 2)
    # They run whole audits, with their proofs.
    gtest_discover_tests(commands_tests ${discovery} TEST_FILTER Manual.* PROPERTIES TIMEOUT ${longest_limit} PROCESSORS 2)
    # Maven starts under emulation.
    gtest_discover_tests(commands_tests ${discovery} TEST_FILTER *Junit*Example PROPERTIES TIMEOUT ${long_limit})
  elseif(kind STREQUAL reports)
    # They look for or shrink a finding, or try every remedy, one run after another.
    gtest_discover_tests(reports_tests ${discovery} TEST_FILTER ${long_reports} PROPERTIES TIMEOUT ${long_limit})
  elseif(kind STREQUAL property)
    gtest_discover_tests(property_tests ${discovery} TEST_FILTER RandomScenarios.* PROPERTIES TIMEOUT ${long_limit} PROCESSORS 3)
  endif()
endforeach()

# For scripts/bench.
add_executable(round_trip EXCLUDE_FROM_ALL bench/round_trip.cpp)
add_sources_by_folder(round_trip ../drivers/reference/mysql ../drivers/reference/${mysql_back_end})
target_link_libraries(round_trip PRIVATE reference_pool PkgConfig::MYSQL)

# For scripts/suites/fuzz. Only clang can link it.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/fuzz.cpp support/parsers.cpp support/project_parsers.cpp)
target_compile_definitions(fuzzer PRIVATE POOLCHAOS_SOURCE="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzzer PRIVATE whole_harness reference_protocol)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

# The scenario must come out as it expects. Further arguments are options of `run`. The run installs any tool that
# only its scenario needs, such as an old Java, so that the test also passes alone on a new machine.
function(add_scenario_test group scenario)
  cmake_path(GET scenario STEM name)
  add_test(NAME ${group}.${name} COMMAND poolchaos run ${scenario} --out out/${group}.${name} ${ARGN})
  set_tests_properties(${group}.${name} PROPERTIES TIMEOUT ${limit}
    ENVIRONMENT POOLCHAOS_INSTALLER=${PROJECT_SOURCE_DIR}/scripts/install)
endfunction()

function(add_scenario_tests group folder)
  file(GLOB scenarios CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.json)
  foreach(scenario IN LISTS scenarios)
    add_scenario_test(${group} ${scenario})
  endforeach()
endfunction()

add_scenario_tests(examples tests/examples)
add_scenario_test(examples ${PROJECT_SOURCE_DIR}/examples/patroni/patroni.json --shard 2/2)
add_scenario_tests(warp scenarios/warp)
add_scenario_tests(gate scenarios/gate)

# The founding incidents. scripts/library runs the rest.
foreach(name query-stalls-15-minutes pool-never-follows-failover pool-already-closed-at-restart
    quiet-pool-fills-the-server failover-waits-for-timeouts fast-connection-failover)
  add_scenario_test(incidents ${PROJECT_SOURCE_DIR}/scenarios/incidents/${name}.json)
endforeach()

add_scenario_test(incidents ${PROJECT_SOURCE_DIR}/scenarios/libraries/dubbo-outlives-its-data-source.json --jobs 2)

# A sanitizer multiplies the memory that this one measures, so there its driver is the ordinary build's, which
# scripts/suites/sanitize keeps one folder up.
set(plain_driver)
if(POOLCHAOS_SANITIZE)
  set(plain_driver --driver ${CMAKE_BINARY_DIR}/plain-driver.json)
  file(WRITE ${CMAKE_BINARY_DIR}/plain-driver.json
    [[{"version": 1, "driver": "command", "command": ["../poolchaos-reference"]}]])
endif()
add_scenario_test(incidents ${PROJECT_SOURCE_DIR}/scenarios/incidents/memory-grows-with-fast-statements.json
  ${plain_driver})
