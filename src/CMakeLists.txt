# In dependency order: a folder uses only folders to its left.
foreach(folder base x86 engine profile symbols formats measure analysis project timing report cli)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
