# pagepack stands alone: `cmake -S pagepack -B DIR` needs nothing but a C++20 compiler.
cmake_minimum_required(VERSION 3.25)
project(pagepack VERSION 0.1.0 DESCRIPTION "PostgreSQL's page compaction: the same bytes, sooner" LANGUAGES CXX)
include(GNUInstallDirs)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

set(sources
  src/c_interface.cpp
  src/classic/bucket_sort.cpp
  src/classic/generic_qsort.cpp
  src/classic/inlined_quicksort.cpp
  src/classic/insertion_sort.cpp
  src/classic/radix_sort.cpp
  src/classic/scratch_buffer.cpp
  src/classic/skip_moves.cpp
  src/classic/small_record.cpp
  src/classic/sorts.cpp
  src/fast/portable.cpp
  src/operations.cpp
  src/strategies.cpp)
# The single deletes rely on the vectoriser, which -O2 holds back in GCC.
set(vectorise $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
set_source_files_properties(src/fast/portable.cpp PROPERTIES COMPILE_OPTIONS ${vectorise})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(x86_64 ON)
  add_compile_definitions(PAGEPACK_X86_64)
  list(APPEND sources src/fast/avx2.cpp src/fast/avx512.cpp)
  set_source_files_properties(src/fast/avx2.cpp PROPERTIES COMPILE_OPTIONS "${vectorise};-mavx2;-mbmi;-mbmi2")
  set_source_files_properties(src/fast/avx512.cpp PROPERTIES COMPILE_OPTIONS "${vectorise};-mavx512f;-mbmi;-mbmi2")
endif()

function(pagepack_objects name)
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PUBLIC include src)
  # Without exceptions the library needs no C++ runtime, so a C program can link it. -g is for annotated profiles.
  target_compile_options(${name} PRIVATE -fno-exceptions -fno-semantic-interposition -g)
endfunction()
pagepack_objects(pagepack_objects)

add_library(pagepack_static STATIC $<TARGET_OBJECTS:pagepack_objects>)
add_library(pagepack SHARED $<TARGET_OBJECTS:pagepack_objects>)
target_link_options(pagepack PRIVATE -static-libgcc -Wl,--as-needed)
set_target_properties(pagepack PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
foreach(library pagepack pagepack_static)
  target_include_directories(${library} INTERFACE include)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME pagepack
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR} ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
endforeach()
install(TARGETS pagepack pagepack_static)
install(DIRECTORY include/ TYPE INCLUDE)

add_library(pagepack_pages STATIC harness/pages.cpp)
target_include_directories(pagepack_pages PUBLIC harness include src)

add_executable(repair-pages bench/repair_pages.cpp)
target_link_libraries(repair-pages PRIVATE pagepack_pages pagepack_static)
target_compile_options(repair-pages PRIVATE -g)

if(WHITTLE_TESTS)
  include(tests/tests.cmake)
endif()
