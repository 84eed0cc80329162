whittle_library(flow
  SOURCES
    flow_solver.cpp
  USES whittle_base)
