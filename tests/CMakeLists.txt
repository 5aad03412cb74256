add_subdirectory(reference)

add_library(test_support STATIC)
add_sources_by_folder(test_support support)
target_link_libraries(test_support PUBLIC harness GTest::gmock_main)
target_compile_definitions(test_support PUBLIC
  POOLCHAOS_SOURCE="${PROJECT_SOURCE_DIR}" POOLCHAOS_PROGRAM="$<TARGET_FILE:poolchaos>")
# Test code is long and runs once, so optimising it costs more than it saves.
target_compile_options(test_support PUBLIC -O0)

# Tests that need no network, tests of the program against real packets, on each engine, and of each driver.
foreach(kind unit lab engines drivers)
  add_executable(${kind}_tests)
  add_sources_by_folder(${kind}_tests ${kind})
  target_link_libraries(${kind}_tests PRIVATE test_support)
  add_dependencies(${kind}_tests poolchaos)
  gtest_discover_tests(${kind}_tests TEST_PREFIX ${kind}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 400)
endforeach()

# Each of these scenarios must come out as it expects. Further arguments go to `poolchaos run`.
function(add_scenario_tests group folder)
  file(GLOB scenarios CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.json)
  foreach(scenario IN LISTS scenarios)
    cmake_path(GET scenario STEM name)
    add_test(NAME ${group}.${name} COMMAND poolchaos run ${scenario} --out out/${group} ${ARGN})
    set_tests_properties(${group}.${name} PROPERTIES TIMEOUT 300)
  endforeach()
endfunction()

add_scenario_tests(examples tests/examples)
add_scenario_tests(warp scenarios/warp)
