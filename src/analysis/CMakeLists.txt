whittle_library(analysis USES whittle_profile whittle_x86 absl::flat_hash_map absl::flat_hash_set ${CMAKE_DL_LIBS})
