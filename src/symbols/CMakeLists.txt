whittle_library(symbols
  SOURCES
    cache/name_cache.cpp
    cache/source_cache.cpp
    cache/symbol_cache.cpp
    dwarf/attributes.cpp
    dwarf/code_positions.cpp
    dwarf/debug_info.cpp
    dwarf/dwarf_in_memory.cpp
    dwarf/dwarf_package.cpp
    dwarf/dwo_file.cpp
    dwarf/line_table.cpp
    dwarf/scope_reader.cpp
    dwarf/split_units.cpp
    elf/code_map.cpp
    elf/debug_file.cpp
    elf/debuginfod.cpp
    elf/debuginfod_library.cpp
    elf/demangle.cpp
    elf/elf_file.cpp
    elf/elf_members.cpp
    elf/elf_symbols.cpp
    elf/go_functions.cpp
    elf/instruction_set.cpp
    elf/packed.cpp
    elf/plt_stubs.cpp
    elf/symbol_aliases.cpp
    elf/symbol_table.cpp
    elf/unwind_table.cpp
    naming/build_warnings.cpp
    naming/code_inventory.cpp
    naming/code_namer.cpp
    naming/find_function.cpp
    naming/folded_functions.cpp
    naming/frame_index.cpp
    naming/object_symbols.cpp
    naming/rust_twins.cpp
    naming/script_functions.cpp
    naming/snapshot.cpp
    naming/symboliser.cpp
    naming/tidy_path.cpp
    sizes/byte_owners.cpp
    sizes/sizes.cpp
    sizes/source_map.cpp
  USES whittle_profile whittle_x86 PkgConfig::dw PkgConfig::zstd ZLIB::ZLIB Threads::Threads absl::flat_hash_map
    absl::strings PkgConfig::lzma ${DEFLATE_LIBRARY} ${LLVM_DEMANGLE_LIBRARY} ${CMAKE_DL_LIBS})
set_source_files_properties(elf/demangle.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${llvm_includedir}")
target_include_directories(whittle_symbols SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${debuginfod_INCLUDE_DIRS}
  ${deflate_INCLUDE_DIRS})

# Linked into a program, this takes the place of elf/debuginfod_library.cpp, which the linker then leaves in its archive.
add_library(whittle_debuginfod_program OBJECT EXCLUDE_FROM_ALL elf/debuginfod_program.cpp)
target_link_libraries(whittle_debuginfod_program PRIVATE whittle_symbols)
target_link_options(whittle_debuginfod_program INTERFACE LINKER:--wrap=dlopen)
