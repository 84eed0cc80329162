whittle_library(stopwatch
  SOURCES
    benchmark_contenders.cpp
    command_lines.cpp
    comparison.cpp
    counters.cpp
    machine_load.cpp
    parameters.cpp
    rounds.cpp
    run_warnings.cpp
    session.cpp
    spawner.cpp
    statistics.cpp
    stopwatch.cpp
    time_exports.cpp
    time_text.cpp
  USES whittle_clock whittle_project Boost::headers)
