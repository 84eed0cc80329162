whittle_library(launcher
  SOURCES
    call_paths.cpp
    file_versions.cpp
    function_answers.cpp
    harvester.cpp
    host_cpu.cpp
    hosted_command.cpp
    launcher.cpp
    perf_map.cpp
    run_totals.cpp
    shared_arena.cpp
    site_counts.cpp
    space_log.cpp
  USES whittle_profile whittle_flow Threads::Threads absl::flat_hash_map)

execute_process(COMMAND ${CMAKE_C_COMPILER} -E -dM -include sys/syscall.h -x c /dev/null OUTPUT_VARIABLE macros)
string(REGEX MATCHALL "#define __NR_[a-z0-9_]+ [0-9]+" system_calls "${macros}")
list(TRANSFORM system_calls REPLACE "#define __NR_([^ ]+) ([0-9]+)" "{\\2, \"\\1\"},")
list(JOIN system_calls "\n" system_calls)
file(CONFIGURE OUTPUT system_call_names.inc CONTENT "${system_calls}\n")
target_include_directories(whittle_launcher PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
