whittle_library(x86
  SOURCES
    decoder.cpp
    describe.cpp
    disassemble.cpp
    linkage.cpp
    time_stamp_counter.cpp
  USES whittle_base ${ZYDIS_LIBRARY})
