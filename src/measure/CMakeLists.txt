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
  target_sources(whittle_measure PRIVATE
    engine_settings.cpp
    function_starts.cpp
    go_entries.cpp
    heap_entries.cpp
    native_engine.cpp
    region_search.cpp
    script_runs.cpp
    stretches_engine.cpp
    string_entries.cpp
    harnesses/cargo_bench.cpp
    harnesses/go_sources.cpp
    harnesses/go_test_command.cpp
    harnesses/harness_command.cpp
    harnesses/harness_entries.cpp
    harnesses/harness_results.cpp
    harnesses/pytest_command.cpp)
  target_link_libraries(whittle_measure PUBLIC whittle_launcher whittle_harnesses PRIVATE nlohmann_json::nlohmann_json)

  # The plug-in for pytest, as C++ strings.
  foreach(module whittle_heap.py whittle_pytest.py)
    file(READ harnesses/${module} text)
    file(CONFIGURE OUTPUT embedded/${module}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS harnesses/${module})
  endforeach()
  set_source_files_properties(harnesses/pytest_command.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/embedded)
else()
  target_sources(whittle_measure PRIVATE without_native_engine.cpp)
endif()
