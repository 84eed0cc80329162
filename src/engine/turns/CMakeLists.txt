whittle_runtime_library(turns
  SOURCES
    futex_queues.cpp
    task_table.cpp
  USES whittle_base)
