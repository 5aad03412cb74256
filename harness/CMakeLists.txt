find_package(Boost REQUIRED COMPONENTS program_options)
pkg_check_modules(LAB REQUIRED IMPORTED_TARGET
  libnl-3.0 libnl-route-3.0 libnl-nf-3.0 libnftables ldns libpcap libevent_core pugixml libarchive libkmod libpq libcrypto)

add_library(harness STATIC)
target_compile_definitions(harness PUBLIC POOLCHAOS_VERSION="${PROJECT_VERSION}")
set_source_files_properties(${CMAKE_BINARY_DIR}/units/UnifiedSource-harness_toolchains.cpp PROPERTIES
  COMPILE_DEFINITIONS POOLCHAOS_DRIVERS="${PROJECT_SOURCE_DIR}/drivers")
target_link_libraries(harness PUBLIC
  PkgConfig::LAB PkgConfig::MYSQL Boost::program_options fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
add_sources_by_folder(harness base os scenario history checks lab wire servers faults warp toolchains run cli ../reports)

add_executable(poolchaos main.cpp)
target_link_libraries(poolchaos PRIVATE harness)
set_target_properties(poolchaos PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

# The first process of the warp clock's machine, which starts with no libraries.
add_executable(poolchaos-guest)
add_sources_by_folder(poolchaos-guest guest)
target_link_options(poolchaos-guest PRIVATE -static)
set_target_properties(poolchaos-guest PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
add_dependencies(poolchaos poolchaos-guest)
