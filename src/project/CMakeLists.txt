whittle_library(project USES whittle_measure whittle_analysis whittle_symbols nlohmann_json::nlohmann_json PkgConfig::toml)
set_source_files_properties(conditions.cpp PROPERTIES COMPILE_DEFINITIONS WHITTLE_VERSION="${PROJECT_VERSION}")
