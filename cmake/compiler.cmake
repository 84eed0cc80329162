set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# NDEBUG is left out: a broken invariant must stop a release build too, rather than give a wrong count.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_C_FLAGS_RELEASE "-O2")

# A newer compiler's new warning must not stop a user's build.
if(WHITTLE_DEVELOPER)
  set(warnings_are_errors -Werror)
endif()
# Designated initialisers leave members at their defaults on purpose.
# GCC 12 reports false overlaps inside std::string under -Wrestrict (GCC bug 105329).
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;${warnings_are_errors};-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>")
# Clang 19 blames each std::stable_sort for a deprecated function that libstdc++ 12 calls inside it.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>")
add_link_options(-Wl,--as-needed)

# With a base folder, ccache makes paths relative, so that checkouts in different places share their objects.
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()
