# Everything that users get; `make` builds this alone.
add_custom_target(product)

# whittle_library(NAME [USES targets...]): the sources of the current folder as whittle_NAME.
# A library links only what it lists, and its unit tests link only it, which keeps includes running one way.
function(whittle_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(whittle_${name} STATIC ${sources})
  target_include_directories(whittle_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(whittle_${name} PUBLIC ${arg_USES})
endfunction()
