#pragma once

#include <string>

namespace whittle::cli {

/// What `--version` prints, less the last newline. Scripts parse the first line, which has the release alone.
std::string version_text();

}  // namespace whittle::cli
