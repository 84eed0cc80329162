# Everything that users get; `make` builds this alone.
add_custom_target(product)

# whittle_library(NAME SOURCES files... [USES targets...]) makes whittle_NAME.
function(whittle_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(whittle_${name} STATIC ${arg_SOURCES})
  target_include_directories(whittle_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(whittle_${name} PUBLIC ${arg_USES})
endfunction()
