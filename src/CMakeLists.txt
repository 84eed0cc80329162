# Lowest first. scripts/layers.py has the layers within them, and checks that includes run one way.
foreach(folder base x86 engine profile symbols formats measure analysis workspace project output report clock
    stopwatch cli)
  add_subdirectory(${folder})
endforeach()
