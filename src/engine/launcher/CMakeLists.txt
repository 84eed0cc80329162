whittle_library(launcher
  SOURCES
    bank_reader.cpp
    call_paths.cpp
    case_counts.cpp
    code_counts.cpp
    code_store.cpp
    cross_check.cpp
    deadlock.cpp
    file_versions.cpp
    fragment_counts.cpp
    function_answers.cpp
    generation.cpp
    harvester.cpp
    heap_uses.cpp
    host_cpu.cpp
    hosted_command.cpp
    interpreters.cpp
    launcher.cpp
    log_reader.cpp
    logged_fragment.cpp
    path_answers.cpp
    perf_map.cpp
    phase_counts.cpp
    piece.cpp
    place_sort.cpp
    places.cpp
    repeatability.cpp
    run_totals.cpp
    runtime_file.cpp
    shared_arena.cpp
    shelves.cpp
    site_counts.cpp
    space_log.cpp
    store_folder.cpp
    stored_counts.cpp
    stretches.cpp
    switch_log.cpp
    watched_space.cpp
  USES whittle_profile whittle_flow whittle_code_store Threads::Threads absl::flat_hash_map absl::flat_hash_set)
target_include_directories(whittle_launcher SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
# damage.h says why.
target_compile_options(whittle_launcher PRIVATE -fwrapv)
# This loops over every count of a profile. At -O2, GCC uses vectors only where it knows a loop's length.
set_source_files_properties(cross_check.cpp PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
