whittle_library(formats USES whittle_profile ZLIB::ZLIB absl::flat_hash_map absl::flat_hash_set)
