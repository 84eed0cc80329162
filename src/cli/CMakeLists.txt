whittle_library(cli USES whittle_measure whittle_report)
set_source_files_properties(clock_command.cpp parser.cpp pg_test_timing.cpp
  PROPERTIES COMPILE_DEFINITIONS WHITTLE_VERSION="${PROJECT_VERSION}")

add_executable(whittle main.cpp)
target_link_libraries(whittle PRIVATE whittle_cli)
set_target_properties(whittle PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(product whittle)
