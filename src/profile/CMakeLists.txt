whittle_library(profile
  SOURCES
    profile.cpp
    profile_file.cpp
    sections.cpp
    source_finder.cpp
    validate.cpp
  USES whittle_base PkgConfig::zstd)
