if(NOT WHITTLE_ENGINE)
  return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/runtime.cmake)
foreach(folder flow models turns harnesses translate runtime launcher)
  add_subdirectory(${folder})
endforeach()
