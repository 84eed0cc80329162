whittle_library(
    symbols USES whittle_profile PkgConfig::dw PkgConfig::zstd ZLIB::ZLIB Threads::Threads absl::flat_hash_map)
target_include_directories(whittle_symbols SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
