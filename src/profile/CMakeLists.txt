whittle_library(profile
  SOURCES
    profile.cpp
    profile_file.cpp
    sections.cpp
    source_finder.cpp
    validate.cpp
  USES whittle_base PkgConfig::zstd)
# This loops over every count of a profile. At -O2, GCC uses vectors only where it knows a loop's length.
set_source_files_properties(validate.cpp PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
