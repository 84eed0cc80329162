whittle_library(base
  SOURCES
    child.cpp
    child_signals.cpp
    ending.cpp
    environment.cpp
    files.cpp
    function_name.cpp
    interrupt.cpp
    invariant.cpp
    process.cpp
    shell_words.cpp
    suggestion.cpp
    text.cpp
  USES fmt::fmt absl::strings ${IBERTY_LIBRARY})
