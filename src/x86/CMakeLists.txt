whittle_library(x86
  SOURCES
    disassemble.cpp
    linkage.cpp
    operation.cpp
    outline.cpp
    successors.cpp
    time_stamp_counter.cpp
  USES whittle_base ${ZYDIS_UNLESS_EMBEDDED})

if(ZYDIS_SONAME)
  add_library(whittle_zydis_on_demand OBJECT zydis_on_demand.cpp)
  target_link_libraries(whittle_zydis_on_demand PRIVATE whittle_base ${ZYDIS_UNLESS_EMBEDDED})
  whittle_library(system_zydis SOURCES system_zydis.cpp USES whittle_base ${CMAKE_DL_LIBS})
  target_compile_definitions(whittle_system_zydis PRIVATE ZYDIS_SONAME="${ZYDIS_SONAME}")
endif()

if(WHITTLE_ENGINE)
  include(${PROJECT_SOURCE_DIR}/cmake/runtime.cmake)
  whittle_runtime_library(decoder SOURCES decoder.cpp describe.cpp USES whittle_base ${ZYDIS_UNLESS_EMBEDDED})
endif()
