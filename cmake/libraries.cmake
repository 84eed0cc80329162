# Looks for everything that the build needs, and names all that is missing in one message.
# Each least version is that of Debian 12, the oldest on which whittle is tested.

set(lacking "")

# Notes in `lacking` a library whose version `found` is empty or below `least`.
function(whittle_need name least found debian_package)
  if("${found}" STREQUAL "")
    list(APPEND lacking "${name} ${least} or later: not found (Debian: ${debian_package})")
  elseif(found VERSION_LESS least)
    list(APPEND lacking "${name} ${least} or later: found ${found} (Debian: ${debian_package})")
  endif()
  set(lacking "${lacking}" PARENT_SCOPE)
endfunction()

# A library with a CMake package. find_package is not told the version, since some packages accept none but their own.
macro(whittle_find_package name least debian_package)
  find_package(${name} QUIET ${ARGN})
  if(${name}_FOUND)
    whittle_need(${name} ${least} "${${name}_VERSION}" ${debian_package})
    if(${name}_VERSION VERSION_LESS ${least})
      unset(${name}_DIR CACHE) # The next run must search again, to find a newer one in another prefix.
    endif()
  else()
    whittle_need(${name} ${least} "" ${debian_package})
  endif()
endmacro()

# A library with a pkg-config file. Its target is PkgConfig::PREFIX.
macro(whittle_find_module prefix module least debian_package)
  pkg_check_modules(${prefix} QUIET IMPORTED_TARGET ${module}>=${least})
  set(found_version "${${prefix}_VERSION}")
  if(NOT ${prefix}_FOUND) # It may only be too old.
    execute_process(COMMAND ${PKG_CONFIG_EXECUTABLE} --modversion ${module}
      OUTPUT_VARIABLE found_version OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  whittle_need(${module} ${least} "${found_version}" ${debian_package})
endmacro()

# A file that states no version. `kind` is path, library or program.
macro(whittle_find_file kind variable name debian_package)
  cmake_language(CALL find_${kind} ${variable} ${name} ${ARGN})
  if(NOT ${variable})
    list(APPEND lacking "${name}: not found (Debian: ${debian_package})")
  endif()
endmacro()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  whittle_need(GCC 12 ${CMAKE_CXX_COMPILER_VERSION} g++)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  whittle_need(Clang 19 ${CMAKE_CXX_COMPILER_VERSION} clang-19)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

whittle_find_package(absl 20220623 libabsl-dev)
whittle_find_package(Boost 1.74 libboost-math-dev CONFIG)
whittle_find_file(path BOOST_MATH_INCLUDE_DIR boost/math/distributions.hpp libboost-math-dev
  HINTS ${Boost_INCLUDE_DIRS})
whittle_find_package(CLI11 2.1 libcli11-dev)
whittle_find_package(fmt 9.1 libfmt-dev)
whittle_find_package(nlohmann_json 3.11 nlohmann-json3-dev)
whittle_find_package(zydis 4.0 libzydis-dev)
whittle_find_module(debuginfod libdebuginfod 0.188 libdebuginfod-dev) # Its header alone; it is loaded when needed.
whittle_find_module(deflate libdeflate 1.14 libdeflate-dev)
whittle_find_module(dw libdw 0.188 libdw-dev)
whittle_find_module(elf libelf 0.188 libelf-dev)
whittle_find_module(lzma liblzma 5.4 liblzma-dev)
whittle_find_module(toml tomlplusplus 3.3 libtomlplusplus-dev)
whittle_find_module(xxhash libxxhash 0.8.1 libxxhash-dev)
whittle_find_module(zstd libzstd 1.5 libzstd-dev)
find_package(ZLIB QUIET)
whittle_need(zlib 1.2.13 "${ZLIB_VERSION_STRING}" zlib1g-dev)
whittle_find_file(library IBERTY_LIBRARY iberty libiberty-dev)
# Only LLVM's demangler is used, which is a small archive that needs no other part of it.
find_program(LLVM_CONFIG NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22 llvm-config NO_CACHE)
if(LLVM_CONFIG)
  foreach(fact version includedir libdir)
    execute_process(COMMAND ${LLVM_CONFIG} --${fact} OUTPUT_VARIABLE llvm_${fact} OUTPUT_STRIP_TRAILING_WHITESPACE)
  endforeach()
endif()
set(LLVM_DEMANGLE_LIBRARY ${llvm_libdir}/libLLVMDemangle.a)
if(NOT EXISTS ${LLVM_DEMANGLE_LIBRARY})
  set(llvm_version "")
endif()
whittle_need(LLVM 19 "${llvm_version}" llvm-19-dev)
whittle_find_file(program ESBUILD esbuild esbuild)

if(WHITTLE_TESTS)
  whittle_find_package(GTest 1.12 libgmock-dev CONFIG)
  whittle_find_file(library RAPIDCHECK_LIBRARY rapidcheck librapidcheck-dev)
  # The system's Python comes before any other on PATH, because it has the modules that Debian's packages install.
  whittle_find_file(program SYSTEM_PYTHON python3 python3 HINTS /usr/bin)
endif()

if(lacking)
  list(JOIN lacking "\n  " lacking)
  message(FATAL_ERROR "whittle cannot be built without:\n  ${lacking}\n"
    "Install these, or name the prefix that holds them in CMAKE_PREFIX_PATH. On Debian, `make` installs them.")
endif()

target_link_libraries(PkgConfig::dw INTERFACE PkgConfig::elf)
# Few runs need libdeflate, and loading it would slow every start. So its archive is preferred.
find_library(DEFLATE_LIBRARY NAMES libdeflate.a deflate HINTS ${deflate_LIBRARY_DIRS})
set(XXHASH_INCLUDE_DIR ${xxhash_INCLUDE_DIRS}) # xxHash is compiled in from its header.
set(ZYDIS_LIBRARY Zydis::Zydis)
if(NOT TARGET Zydis::Zydis)
  set(ZYDIS_LIBRARY Zydis) # Zydis 4.0 has no namespace for its target.
endif()

# These properties are those of the program that is being linked, whichever library of ours has the need.
set(ZYDIS_UNLESS_EMBEDDED $<$<NOT:$<BOOL:$<TARGET_PROPERTY:EMBEDS_ZYDIS>>>:${ZYDIS_LIBRARY}>)
set(FMT_UNLESS_STATIC $<$<NOT:$<BOOL:$<TARGET_PROPERTY:IS_STATIC>>>:fmt::fmt>)
