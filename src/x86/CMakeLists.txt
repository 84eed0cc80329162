whittle_library(x86
  SOURCES
    control.cpp
    disassemble.cpp
    linkage.cpp
    time_stamp_counter.cpp
  USES whittle_base ${ZYDIS_LIBRARY})

if(WHITTLE_ENGINE)
  include(${PROJECT_SOURCE_DIR}/cmake/runtime.cmake)
  # The property is that of whichever program links this library.
  whittle_runtime_library(decoder SOURCES decoder.cpp describe.cpp
    USES whittle_base $<$<NOT:$<BOOL:$<TARGET_PROPERTY:EMBEDS_ZYDIS>>>:${ZYDIS_LIBRARY}>)
endif()
