if(WHITTLE_DEVELOPER)
  # Line tables let whittle's own gate name a line, at a small part of the cost of full debug information.
  # Their paths are made relative to the checkout, or else no two checkouts could share an object through ccache.
  # The compiler is given a source by its absolute path, or under ccache by its path from the build folder.
  cmake_path(RELATIVE_PATH PROJECT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_BINARY_DIR} OUTPUT_VARIABLE root_from_build)
  add_compile_options(-g1 -fdebug-prefix-map=${root_from_build}=. -fdebug-prefix-map=${PROJECT_SOURCE_DIR}=.
    -fdebug-prefix-map=${PROJECT_BINARY_DIR}=.)
  add_link_options(-fdebug-prefix-map=${PROJECT_BINARY_DIR}=.) # Link-time optimisation compiles, too.
endif()

# Lowest first. scripts/layers.py has the layers within them, and checks that includes run one way.
foreach(folder base x86 engine profile symbols formats measure analysis valgrind workspace project output report
    clock stopwatch cli)
  add_subdirectory(${folder})
endforeach()
