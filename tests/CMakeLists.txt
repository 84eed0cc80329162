find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
find_program(SYSTEM_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH REQUIRED)

# whittle_unit_test(NAME files...) tests the library whittle_NAME, and links no other.
function(whittle_unit_test name)
  add_executable(${name}_test ${ARGN})
  target_link_libraries(${name}_test PRIVATE whittle_${name} GTest::gmock_main ${RAPIDCHECK_LIBRARY})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${name}_test PRIVATE -O0) # Test bodies are slow to optimise and quick to run.
  add_test(NAME unit/${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(unit/${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

# A library that this build leaves out has no tests in it either.
foreach(name base x86 profile flow models translate runtime launcher symbols formats measure analysis workspace project
    output report clock stopwatch cli)
  if(TARGET whittle_${name} AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/unit/${name})
    add_subdirectory(unit/${name})
  endif()
endforeach()

# Each tests/cli/test_NAME.py is one scenario, run against the built product.
file(GLOB scenarios CONFIGURE_DEPENDS cli/test_*.py)
foreach(scenario IN LISTS scenarios)
  cmake_path(GET scenario STEM name)
  string(REGEX REPLACE "^test_" "cli/" name ${name})
  add_test(NAME ${name} COMMAND ${SYSTEM_PYTHON} -B ${scenario})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "WHITTLE_BUILD=${PROJECT_BINARY_DIR}" TIMEOUT 900)
endforeach()

add_test(NAME scripts/shared_core COMMAND ${SYSTEM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/scripts/test_shared_core.py)
