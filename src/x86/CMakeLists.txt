whittle_library(x86 USES whittle_base ${ZYDIS_LIBRARY})
