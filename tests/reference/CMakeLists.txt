# The tests run under ThreadSanitizer, which must instrument the pool's sources too. Leaving those out of the
# compile commands spares clang-tidy a second pass over them.
get_target_property(pool_sources reference_pool SOURCES)
add_library(reference_pool_tsan STATIC ${pool_sources})
set_target_properties(reference_pool_tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
if(NOT POOLCHAOS_SANITIZE)
  target_compile_options(reference_pool_tsan PUBLIC -fsanitize=thread -O0 -g1)
  target_link_options(reference_pool_tsan PUBLIC -fsanitize=thread)
endif()
target_link_libraries(reference_pool_tsan PUBLIC fmt::fmt Threads::Threads)

add_executable(reference_tests)
add_sources_by_folder(reference_tests ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(reference_tests PRIVATE reference_pool_tsan reference_protocol GTest::gtest_main)

# ThreadSanitizer cannot map its shadow memory on kernels that randomise addresses widely.
execute_process(COMMAND setarch -R true RESULT_VARIABLE setarch_status OUTPUT_QUIET ERROR_QUIET)
if(setarch_status EQUAL 0)
  set_target_properties(reference_tests PROPERTIES CROSSCOMPILING_EMULATOR "setarch;-R")
endif()
gtest_discover_tests(reference_tests TEST_PREFIX reference. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
