whittle_library(base USES fmt::fmt ${IBERTY_LIBRARY})
