# Each shared library adds about a tenth of a millisecond to every start, and whittle would have two dozen. So the archive
# beside a library is linked in its place, where there is one.

# Sets `result` to the archives of the shared libraries that follow, or to nothing if one of them has none.
function(whittle_archives_of result)
  list(TRANSFORM ARGN REPLACE "\\.so(\\..*)?$" ".a" OUTPUT_VARIABLE archives)
  foreach(archive IN LISTS archives)
    if(NOT EXISTS ${archive})
      set(archives "")
    endif()
  endforeach()
  set(${result} "${archives}" PARENT_SCOPE)
endfunction()

get_directory_property(imported IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "^(absl|ZLIB)::")
foreach(library IN LISTS imported)
  get_property(configurations TARGET ${library} PROPERTY IMPORTED_CONFIGURATIONS)
  foreach(configuration IN LISTS configurations)
    get_target_property(shared ${library} IMPORTED_LOCATION_${configuration})
    whittle_archives_of(archive ${shared})
    if(archive)
      set_target_properties(${library} PROPERTIES IMPORTED_LOCATION_${configuration} ${archive})
    endif()
  endforeach()
endforeach()

foreach(module lzma zstd)
  whittle_archives_of(archives ${${module}_LINK_LIBRARIES})
  if(archives)
    set_target_properties(PkgConfig::${module} PROPERTIES INTERFACE_LINK_LIBRARIES "${archives};Threads::Threads")
  endif()
endforeach()

# libdw and libelf must be of one release, so both are archives or neither is. They unpack files in four formats.
find_library(BZ2_LIBRARY bz2)
whittle_archives_of(dw_archives ${dw_LINK_LIBRARIES})
whittle_archives_of(elf_archives ${elf_LINK_LIBRARIES})
whittle_archives_of(bz2_archive ${BZ2_LIBRARY})
set(needs ${bz2_archive} ZLIB::ZLIB PkgConfig::lzma PkgConfig::zstd ${CMAKE_DL_LIBS})
if(dw_archives AND elf_archives AND bz2_archive)
  # The archives of elfutils 0.192, as in Debian 13, call functions that neither of them holds.
  try_compile(elfutils_archives_link
    SOURCE_FROM_CONTENT uses_libdw.c "void* dwarf_begin(int, int); int main(void) { return !dwarf_begin(0, 0); }\n"
    LINK_LIBRARIES ${dw_archives} ${elf_archives} ${needs} NO_CACHE)
endif()
if(elfutils_archives_link)
  # As the needs of an archive, and not of a mere interface, the others are sure to be linked after it.
  foreach(module elf dw)
    list(GET ${module}_archives 0 archive)
    add_library(${module}_archive STATIC IMPORTED)
    set_target_properties(${module}_archive PROPERTIES IMPORTED_LOCATION ${archive} INTERFACE_LINK_LIBRARIES "${needs}")
    set_target_properties(PkgConfig::${module} PROPERTIES INTERFACE_LINK_LIBRARIES ${module}_archive)
    set(needs ${module}_archive)
  endforeach()
endif()

# Zydis has no archive, and is loaded on first use by this name.
get_property(configurations TARGET ${ZYDIS_LIBRARY} PROPERTY IMPORTED_CONFIGURATIONS)
foreach(configuration IN LISTS configurations)
  get_property(ZYDIS_SONAME TARGET ${ZYDIS_LIBRARY} PROPERTY IMPORTED_SONAME_${configuration})
endforeach()
