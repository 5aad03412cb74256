set(POOLCHAOS_ORACLE_MYSQL "" CACHE PATH "Prefix of Oracle's libmysqlclient, to build poolchaos-reference-oracle")
pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq)

# The pool itself needs no database library. Its tests compile these folders again, instrumented.
add_library(reference_pool STATIC)
add_sources_by_folder(reference_pool core pool defects)
target_link_libraries(reference_pool PUBLIC fmt::fmt Threads::Threads)
if(NOT CMAKE_BUILD_TYPE)
  # What a borrow costs is part of every time that the harness measures. The back ends are on that path too.
  target_compile_options(reference_pool PUBLIC -O2)
endif()

add_library(reference_protocol STATIC)
add_sources_by_folder(reference_protocol protocol)
target_link_libraries(reference_protocol PUBLIC nlohmann_json::nlohmann_json PRIVATE fmt::fmt)

# The rest of the program, but for the one folder that depends on which MySQL client library it has.
add_library(reference_driver OBJECT)
add_sources_by_folder(reference_driver driver mysql postgresql)
target_link_libraries(reference_driver PUBLIC reference_pool reference_protocol PkgConfig::LIBPQ)

function(add_reference_program name folder library)
  add_executable(${name})
  add_sources_by_folder(${name} ${folder})
  target_link_libraries(${name} PRIVATE ${library} reference_driver)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
  if(folder STREQUAL mysql/oracle)
    # See mysql/oracle/poll_hook.hpp.
    target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
    target_link_options(${name} PRIVATE LINKER:--export-dynamic-symbol=ppoll)
  endif()
endfunction()

add_reference_program(poolchaos-reference ${mysql_back_end} PkgConfig::MYSQL)

if(POOLCHAOS_ORACLE_MYSQL)
  find_path(oracle_include mysql.h PATHS ${POOLCHAOS_ORACLE_MYSQL} PATH_SUFFIXES include/mysql include
    NO_DEFAULT_PATH NO_CACHE REQUIRED)
  find_library(oracle_library mysqlclient PATHS ${POOLCHAOS_ORACLE_MYSQL} PATH_SUFFIXES lib lib64
    NO_DEFAULT_PATH NO_CACHE REQUIRED)
  # CMake puts the library's folder in the program's run path. The library also comes before libpq, so the one
  # OpenSSL in the process is the prefix's: libpq can use a newer one than it was built for, but not the reverse.
  add_reference_program(poolchaos-reference-oracle mysql/oracle ${oracle_library})
  target_include_directories(poolchaos-reference-oracle SYSTEM PRIVATE ${oracle_include})
endif()
