whittle_library(output
  SOURCES
    distinct_names.cpp
    escaping.cpp
    json_writer.cpp
    progress.cpp
    sparkline.cpp
    terminal.cpp
    text_table.cpp
    units.cpp
  USES whittle_base absl::strings)
