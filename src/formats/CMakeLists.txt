whittle_library(formats
  SOURCES
    any_profile.cpp
    callgrind/callgrind_reader.cpp
    callgrind/callgrind_writer.cpp
    callgrind/line_reader.cpp
    callgrind/profile_builder.cpp
    folded_writer.cpp
    llvm_sample_writer.cpp
    pprof_writer.cpp
    stack_tree.cpp
  USES whittle_profile ZLIB::ZLIB absl::flat_hash_map absl::flat_hash_set absl::strings)
