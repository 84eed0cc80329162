whittle_library(base
  SOURCES
    child_setup.cpp
    files.cpp
    function_name.cpp
    heap.cpp
    interrupt.cpp
    invariant.cpp
    pieces.cpp
    process.cpp
    process_group.cpp
    shell_words.cpp
    suggestion.cpp
    text.cpp
  USES fmt::fmt ${IBERTY_LIBRARY})
