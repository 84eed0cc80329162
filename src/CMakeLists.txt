# In dependency order: a folder uses only folders to its left.
foreach(folder base x86 engine profile symbols formats measure analysis project timing report cli)
  add_subdirectory(${folder})
endforeach()
