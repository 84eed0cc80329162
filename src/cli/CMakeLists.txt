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
    version.cpp
  USES whittle_report whittle_stopwatch whittle_valgrind CLI11::CLI11)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS WHITTLE_VERSION="${PROJECT_VERSION}")

# Every build asks for the commit, and the file is rewritten only if the answer is new.
set(commit_source ${CMAKE_CURRENT_BINARY_DIR}/commit.c)
add_custom_target(find_commit BYPRODUCTS ${commit_source} VERBATIM
  COMMAND ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR} -Doutput=${commit_source}
    -P ${PROJECT_SOURCE_DIR}/cmake/write_commit.cmake)
add_library(whittle_commit OBJECT ${commit_source})
add_dependencies(whittle_commit find_commit)
set_target_properties(whittle_commit PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(whittle_main OBJECT large_allocations.cpp main.cpp)
target_link_libraries(whittle_main PUBLIC whittle_cli)
set(parts whittle_main whittle_commit)
if(WHITTLE_ARCHIVES)
  target_link_options(whittle_main INTERFACE -Wl,--gc-sections)
  # Debian has no archive of Zydis or of fmt. With these two stand-ins, the linker finds no need for their shared libraries.
  if(ZYDIS_SONAME AND WHITTLE_ENGINE)
    list(APPEND parts whittle_zydis_on_demand whittle_carried_zydis whittle_zydis_loader)
  elseif(ZYDIS_SONAME)
    list(APPEND parts whittle_zydis_on_demand whittle_system_zydis)
  endif()
  if(fmt_VERSION VERSION_LESS 10)
    target_sources(whittle_main PRIVATE fmt_definitions.cpp)
    set(static_cxx_library -static-libstdc++ -static-libgcc)
  endif()
endif()

add_executable(whittle)
target_link_libraries(whittle PRIVATE ${parts})
target_link_options(whittle PRIVATE ${static_cxx_library})
set_target_properties(whittle PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(product whittle)

# The same objects with the C library inside, for `make portable`. That library warns of each function that would still
# load a file of the system's, such as getpwnam. The map tells which licences the archive must hold.
if(WHITTLE_ENGINE AND TARGET dw_archive AND fmt_VERSION VERSION_LESS 10)
  add_executable(whittle-static)
  if(NOT WHITTLE_TESTS)
    set_target_properties(whittle-static PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  # Among the libraries, the flag comes after the -pie that the runtime's libraries ask for, which would undo it.
  target_link_libraries(whittle-static PRIVATE ${parts} whittle_debuginfod_program -static-pie)
  target_link_options(whittle-static PRIVATE
    LINKER:--fatal-warnings,--strip-all,--no-demangle,-Map=$<TARGET_FILE:whittle-static>.map)
  set_target_properties(whittle-static PROPERTIES IS_STATIC ON EMBEDS_ZYDIS "${ZYDIS_SONAME}")
else()
  add_custom_target(whittle-static VERBATIM
    COMMAND ${CMAKE_COMMAND} -E echo "The portable archive is built on Debian 12 for x86-64, with the default options."
    COMMAND ${CMAKE_COMMAND} -E false)
endif()

# With this folder first in PATH, scripts that call Valgrind get whittle.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/as-valgrind)
file(CREATE_LINK ../whittle ${PROJECT_BINARY_DIR}/as-valgrind/valgrind SYMBOLIC)
