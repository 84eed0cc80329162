include_guard(GLOBAL)

# The runtime shares its threads with the measured program, whose libc owns their thread-local storage and whose vector
# registers stay live. So its code has no exceptions, no stack protector and no AVX. It is position-independent, to leave
# the low addresses to the program. These flags come after the user's.
function(whittle_compile_for_runtime target)
  set(flags -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector -fpie -fcf-protection=none
    -march=x86-64 -mno-avx -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
  target_link_options(${target} PUBLIC -pie -mno-avx)
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
  target_link_options(${target} INTERFACE "$<$<CONFIG:Release>:${CMAKE_CXX_COMPILE_OPTIONS_IPO}>")
endfunction()

# As whittle_library, for a library that becomes part of the runtime.
function(whittle_runtime_library name)
  whittle_library(${name} ${ARGN})
  whittle_compile_for_runtime(whittle_${name})
endfunction()
