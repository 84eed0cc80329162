whittle_runtime_library(harnesses
  SOURCES
    catch2.cpp
    codspeed.cpp
    cpp_strings.cpp
    go.cpp
    google_benchmark.cpp
    harness.cpp
    suite.cpp
  USES whittle_base)
