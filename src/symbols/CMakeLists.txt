whittle_library(
    symbols USES whittle_profile PkgConfig::dw PkgConfig::zstd ZLIB::ZLIB Threads::Threads absl::flat_hash_map)
