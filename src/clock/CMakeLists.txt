whittle_library(clock
  SOURCES
    affinity.cpp
    clock_check.cpp
    clock_json.cpp
    clock_sample.cpp
    clock_text.cpp
    clock_verdict.cpp
    core_order.cpp
    cpu_counter.cpp
    differences.cpp
    host_counter.cpp
    pg_test_timing.cpp
    pg_timing_run.cpp
    pg_timing_text.cpp
    system_clocks.cpp
  USES whittle_output whittle_x86 Threads::Threads)
set_source_files_properties(pg_test_timing.cpp
  PROPERTIES COMPILE_DEFINITIONS WHITTLE_VERSION="${PROJECT_VERSION}")
