whittle_library(measure
  SOURCES
    cachegrind_engine.cpp
    environment.cpp
    measure.cpp
    run_options.cpp
  USES whittle_symbols whittle_formats)

if(WHITTLE_ENGINE)
  target_sources(whittle_measure PRIVATE engine_settings.cpp function_starts.cpp native_engine.cpp)
  target_link_libraries(whittle_measure PUBLIC whittle_launcher)
else()
  target_sources(whittle_measure PRIVATE without_native_engine.cpp)
endif()
