# Adds the files that follow `name` to a target as one translation unit.
function(add_unit target name)
  list(TRANSFORM ARGN REPLACE "(.+)" "#include \"\\1\"  // NOLINT(bugprone-suspicious-include)\n" OUTPUT_VARIABLE lines)
  list(JOIN lines "" content)
  # Clang's analyser looks into included source files only if the main file has this in its name.
  set(unit ${CMAKE_BINARY_DIR}/units/UnifiedSource-${name}.cpp)
  file(CONFIGURE OUTPUT ${unit} CONTENT "${content}" @ONLY)
  target_sources(${target} PRIVATE ${unit})
endfunction()

# Adds each folder's .cpp files as one unit; "a/*" stands for all the folders in a. Most of the time to build or lint a
# file goes into the JSON and test libraries' templates, and this pays for them once a folder.
function(add_sources_by_folder target)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} name)
    add_unit(${target} ${name} ${sources})
  endforeach()
endfunction()
