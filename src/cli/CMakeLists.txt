whittle_library(cli
  SOURCES
    commands/advise_command.cpp
    commands/annotate_command.cpp
    commands/bisect_command.cpp
    commands/check_command.cpp
    commands/clock_command.cpp
    commands/commands.cpp
    commands/complete_command.cpp
    commands/diff_command.cpp
    commands/export_command.cpp
    commands/growth_command.cpp
    commands/history_command.cpp
    commands/init_command.cpp
    commands/report_command.cpp
    commands/run_command.cpp
    commands/size_command.cpp
    commands/store_command.cpp
    commands/time_command.cpp
    commands/valgrind_command.cpp
    completion.cpp
    diff_revisions.cpp
    html_option.cpp
    parser.cpp
    process_setup.cpp
    project_arguments.cpp
    run_arguments.cpp
    time_arguments.cpp
  USES whittle_report whittle_stopwatch whittle_valgrind CLI11::CLI11)
set_source_files_properties(commands/clock_command.cpp parser.cpp
  PROPERTIES COMPILE_DEFINITIONS WHITTLE_VERSION="${PROJECT_VERSION}")

add_executable(whittle large_allocations.cpp main.cpp)
target_link_libraries(whittle PRIVATE whittle_cli)
if(WHITTLE_ARCHIVES)
  target_link_options(whittle PRIVATE -Wl,--gc-sections)
  # Debian has no archive of Zydis or of fmt. With these two stand-ins, the linker finds no need for their shared libraries.
  if(ZYDIS_SONAME)
    target_link_libraries(whittle PRIVATE whittle_zydis_on_demand)
  endif()
  if(fmt_VERSION VERSION_LESS 10)
    target_sources(whittle PRIVATE fmt_definitions.cpp)
    target_link_options(whittle PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endif()
set_target_properties(whittle PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(product whittle)

# With this folder first in PATH, scripts that call Valgrind get whittle.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/as-valgrind)
file(CREATE_LINK ../whittle ${PROJECT_BINARY_DIR}/as-valgrind/valgrind SYMBOLIC)
