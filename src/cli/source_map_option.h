#pragma once

#include "cli/command.h"

namespace whittle::cli {

/// For the commands that show the source of another tool's profile. `run` has the option from the table of run options.
inline Option source_map_option(std::vector<std::string>& source_map) {
  return {"--source-map", &source_map, "Read a Callgrind file's source from NEW instead of OLD", "OLD=NEW"};
}

}  // namespace whittle::cli
