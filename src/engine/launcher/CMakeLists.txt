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
    object_address.cpp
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
    site_expansion.cpp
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

# whittle carries the same Zydis as its runtime, and loads it with the same code.
if(ZYDIS_SONAME)
  get_target_property(zydis_file ${ZYDIS_LIBRARY} LOCATION)
  add_library(whittle_zydis_loader OBJECT ../runtime/system/elf_image.cpp ../runtime/system/zydis_file.S)
  set_source_files_properties(../runtime/system/zydis_file.S PROPERTIES
    COMPILE_DEFINITIONS WHITTLE_ZYDIS_FILE="${zydis_file}" OBJECT_DEPENDS ${zydis_file})
  target_link_libraries(whittle_zydis_loader PRIVATE whittle_base)
  target_compile_options(whittle_zydis_loader PRIVATE -mno-avx) # The runtime's headers insist.
  set_target_properties(whittle_zydis_loader PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  whittle_library(carried_zydis SOURCES carried_zydis.cpp USES whittle_base)
endif()
