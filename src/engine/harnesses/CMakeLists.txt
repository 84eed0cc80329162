whittle_runtime_library(harnesses
  SOURCES
    catch2.cpp
    clock_readings.cpp
    codspeed.cpp
    cpp_strings.cpp
    criterion.cpp
    go.cpp
    google_benchmark.cpp
    harness.cpp
    pytest.cpp
    suite.cpp
  USES whittle_base)
