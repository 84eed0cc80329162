whittle_runtime_library(models
  SOURCES
    call_cache.cpp
    call_tree.cpp
    first_level.cpp
    goroutine_paths.cpp heap_model.cpp
    last_level.cpp
    trace_player.cpp
  USES whittle_base)
