whittle_library(project USES whittle_measure whittle_analysis whittle_symbols nlohmann_json::nlohmann_json)
# toml++ is compiled in from its headers, so that `whittle run` has one library less to load.
target_include_directories(whittle_project PRIVATE ${toml_INCLUDE_DIRS})
set_source_files_properties(conditions.cpp PROPERTIES COMPILE_DEFINITIONS WHITTLE_VERSION="${PROJECT_VERSION}")
