whittle_library(profile USES whittle_base PkgConfig::zstd)
