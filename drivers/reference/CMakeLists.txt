# The pool itself needs no database library. The stress test compiles these sources again, instrumented.
add_library(reference_pool STATIC
  core/pool_state.cpp
  core/timers.cpp
  pool/cancellation.cpp
  pool/lease.cpp
  pool/operation.cpp
  pool/pool.cpp
  pool/resolver.cpp)
target_link_libraries(reference_pool PUBLIC fmt::fmt Threads::Threads)

add_library(reference_protocol STATIC driver/protocol.cpp)
target_link_libraries(reference_protocol PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

add_executable(poolchaos-reference
  driver/channel.cpp
  driver/main.cpp
  driver/worker.cpp
  mysql/backend.cpp)
target_link_libraries(poolchaos-reference PRIVATE reference_pool reference_protocol PkgConfig::MYSQL)
set_target_properties(poolchaos-reference PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
