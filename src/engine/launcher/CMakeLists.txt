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
