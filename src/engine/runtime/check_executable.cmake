# cmake -Druntime=FILE -Dnm=PROGRAM -Dobjdump=PROGRAM -P check_executable.cmake
#
# Fails, and removes the runtime, if it needs what nothing provides, or could harm the program whose threads it shares.
cmake_minimum_required(VERSION 3.25)

function(reject)
  file(REMOVE ${runtime})
  message(FATAL_ERROR "whittle-runtime " ${ARGV})
endfunction()

execute_process(COMMAND ${nm} --dynamic --quiet --undefined-only --format=posix ${runtime}
  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "[@ ][^\n]*\n" ";" imports "${listing}")
list(REMOVE_ITEM imports "")
if(imports)
  list(JOIN imports ", " imports)
  reject("imports ${imports}. Build without flags that call into libraries, such as those of sanitizers and profilers, "
    "or give the runtime its own version in src/engine/runtime/system.")
endif()

execute_process(COMMAND ${objdump} --section-headers ${runtime} OUTPUT_VARIABLE sections COMMAND_ERROR_IS_FATAL ANY)
if(sections MATCHES " \\.(preinit_array|init_array|ctors) ")
  reject("has a global whose constructor nothing would run. Make it `constinit`, or a part of a Space.")
endif()

execute_process(COMMAND ${objdump} --disassemble --no-show-raw-insn ${runtime}
  OUTPUT_VARIABLE code COMMAND_ERROR_IS_FATAL ANY)
# The embedded Zydis is a whole file, whose tables llvm-objdump takes for code. A form feed marks each section.
string(ASCII 12 form_feed)
string(REPLACE "\nDisassembly of section " ${form_feed} code "${code}")
string(REGEX REPLACE "${form_feed}whittle_zydis:[^${form_feed}]*" "" code "${code}")
if(code MATCHES "\t(v[a-z0-9]+[ \t][^\n]*%[xyz]mm[^\n]*|vzero[a-z]+)")
  reject("has the AVX instruction `${CMAKE_MATCH_1}`. Link it with a C++ library that was built for plain x86-64.")
endif()
