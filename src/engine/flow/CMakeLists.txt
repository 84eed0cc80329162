whittle_library(flow
  SOURCES
    flow_solver.cpp
  USES whittle_base)
# The counters come from memory that the measured program can write to, so a sum may overflow.
target_compile_options(whittle_flow PRIVATE -fwrapv)
