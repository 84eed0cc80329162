whittle_library(x86
  SOURCES
    decoder.cpp
    describe.cpp
    disassemble.cpp
  USES whittle_base ${ZYDIS_LIBRARY})
