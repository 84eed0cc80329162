whittle_library(profile
  SOURCES
    profile.cpp
    profile_file.cpp
    tables.cpp
    validate.cpp
  USES whittle_base PkgConfig::zstd)
