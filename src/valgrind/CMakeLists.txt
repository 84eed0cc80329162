whittle_library(valgrind
  SOURCES
    arguments.cpp
    file_name.cpp
    log_text.cpp
    output_text.cpp
    part_costs.cpp
    parts.cpp
    stand_in.cpp
    standing_options.cpp
  USES whittle_measure whittle_analysis)
set_source_files_properties(log_text.cpp PROPERTIES COMPILE_DEFINITIONS WHITTLE_VERSION="${PROJECT_VERSION}")
