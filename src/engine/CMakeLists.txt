if(NOT WHITTLE_ENGINE)
  return()
endif()

add_subdirectory(flow)
add_subdirectory(launcher)

# The runtime shares its threads with the measured program, whose libc owns their thread-local storage and whose
# vector registers stay live. So it has no exceptions, no stack protector and no use of libc once it has started.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS translate/*.cpp runtime/*.cpp runtime/*.S)
add_executable(whittle-runtime ${sources} ../x86/decoder.cpp ../x86/describe.cpp)
target_include_directories(whittle-runtime PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(whittle-runtime PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti;-fno-threadsafe-statics;-fno-stack-protector;-fno-pie>"
  "$<$<COMPILE_LANGUAGE:CXX>:-march=x86-64;-fcf-protection=none;-U_FORTIFY_SOURCE>")
set_source_files_properties(runtime/system/string_functions.cpp PROPERTIES COMPILE_OPTIONS "-fno-builtin;-fno-lto")
set_source_files_properties(runtime/simulate/first_level_miss.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-mno-sse;-mno-mmx;-fno-lto")
target_link_options(whittle-runtime PRIVATE
  -no-pie -static-libstdc++ -static-libgcc -Wl,-z,now -Wl,--gc-sections -Wl,-Ttext-segment=0x50000000)
target_link_libraries(whittle-runtime PRIVATE ${ZYDIS_LIBRARY})
set_target_properties(whittle-runtime PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INTERPROCEDURAL_OPTIMIZATION ON)
add_dependencies(product whittle-runtime)
