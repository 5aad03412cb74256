add_executable(reference_tests decisions_test.cpp protocol_test.cpp)
target_link_libraries(reference_tests PRIVATE reference_pool reference_protocol GTest::gtest_main)
gtest_discover_tests(reference_tests TEST_PREFIX reference. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 30)

# The threaded layer runs under ThreadSanitizer, which must instrument the pool's sources too.
get_target_property(pool_directory reference_pool SOURCE_DIR)
get_target_property(pool_sources reference_pool SOURCES)
list(TRANSFORM pool_sources PREPEND ${pool_directory}/)
add_executable(reference_thread_tests threads_test.cpp ${pool_sources})
set_target_properties(reference_thread_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(threads_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(reference_thread_tests PRIVATE -fsanitize=thread -g1)
target_link_options(reference_thread_tests PRIVATE -fsanitize=thread)
target_link_libraries(reference_thread_tests PRIVATE fmt::fmt Threads::Threads GTest::gtest_main)

# ThreadSanitizer cannot map its shadow memory on kernels that randomise addresses widely.
execute_process(COMMAND setarch -R true RESULT_VARIABLE setarch_status OUTPUT_QUIET ERROR_QUIET)
if(setarch_status EQUAL 0)
  set_target_properties(reference_thread_tests PROPERTIES CROSSCOMPILING_EMULATOR "setarch;-R")
endif()
gtest_discover_tests(reference_thread_tests TEST_PREFIX reference. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
