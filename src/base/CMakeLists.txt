whittle_library(base
  SOURCES
    cache_folder.cpp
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
  USES ${FMT_UNLESS_STATIC} absl::strings ${IBERTY_LIBRARY})
# The caches tell builds of whittle apart by this.
target_link_options(whittle_base INTERFACE LINKER:--build-id)
