whittle_library(measure
  SOURCES
    cache_geometry.cpp
    cachegrind_engine.cpp
    environment.cpp
    measure.cpp
    option_binding.cpp
    option_table.cpp
  USES whittle_symbols whittle_formats)

if(WHITTLE_ENGINE)
  target_sources(whittle_measure PRIVATE engine_settings.cpp function_starts.cpp heap_entries.cpp native_engine.cpp
    region_search.cpp stretches_engine.cpp string_entries.cpp
    harnesses/harness_command.cpp
    harnesses/harness_entries.cpp
    harnesses/harness_results.cpp)
  target_link_libraries(whittle_measure PUBLIC whittle_launcher whittle_harnesses)
else()
  target_sources(whittle_measure PRIVATE without_native_engine.cpp)
endif()
