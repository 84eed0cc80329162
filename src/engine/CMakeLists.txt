if(NOT WHITTLE_ENGINE)
  return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/runtime.cmake)
foreach(folder flow models turns harnesses translate store runtime launcher)
  add_subdirectory(${folder})
endforeach()
