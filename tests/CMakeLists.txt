# A test is in the quick tier, `make test-quick`, unless it is marked SLOW. Mark one that takes over half a minute, or
# that needs a download or a package of scripts/packages/slow*, such as a browser, a JDK, Rust or Go.

add_custom_target(unit_tests)

# whittle_unit_test(NAME [SLOW] files...) tests the library whittle_NAME, and links no other.
function(whittle_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg SLOW "" "")
  add_executable(${name}_test ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name}_test PRIVATE whittle_${name} GTest::gmock_main ${RAPIDCHECK_LIBRARY})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${name}_test PRIVATE -O0) # Test bodies are slow to optimise and quick to run.
  add_dependencies(unit_tests ${name}_test)
  add_test(NAME unit/${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(unit/${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
  if(arg_SLOW)
    set_tests_properties(unit/${name} PROPERTIES LABELS slow)
  endif()
endfunction()

# whittle_scenario(test_NAME.py [SLOW [QUICK_PART tests...]]) runs a Python test as FOLDER/NAME.
# The quick tier runs just the classes or methods of QUICK_PART, as FOLDER/NAME/part.
function(whittle_scenario file)
  cmake_parse_arguments(PARSE_ARGV 1 arg SLOW "" QUICK_PART)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  string(REGEX REPLACE "^test_(.*)\\.py$" "${folder}/\\1" name ${file})
  set(command ${SYSTEM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set(properties ENVIRONMENT "WHITTLE_BUILD=${PROJECT_BINARY_DIR}" TIMEOUT 900)
  add_test(NAME ${name} COMMAND ${command})
  set_tests_properties(${name} PROPERTIES ${properties})
  if(arg_SLOW)
    set_tests_properties(${name} PROPERTIES LABELS slow)
  endif()
  if(arg_QUICK_PART)
    add_test(NAME ${name}/part CONFIGURATIONS quick COMMAND ${command} ${arg_QUICK_PART})
    set_tests_properties(${name}/part PROPERTIES ${properties})
  endif()
endfunction()

# A library that this build leaves out has no tests in it either.
foreach(name base x86 profile flow models turns harnesses translate code_store runtime launcher symbols formats measure analysis
    valgrind workspace project output report clock stopwatch cli)
  if(TARGET whittle_${name} AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/unit/${name})
    add_subdirectory(unit/${name})
  endif()
endforeach()

add_subdirectory(cli)
add_subdirectory(fuzz)
add_subdirectory(scripts)
