#include "cli/version.h"

#include <fmt/core.h>

#include "engine/protocol/counting_rules.h"

// cmake/write_commit.cmake defines it for whittle alone, so that a new commit relinks no other program.
extern "C" [[gnu::weak]] const char whittle_commit[];  // NOLINT(modernize-avoid-c-arrays)

namespace whittle::cli {

std::string version_text() {
  const char* const commit = static_cast<const char*>(whittle_commit);
  return fmt::format("whittle " WHITTLE_VERSION "\ncommit {}\ncounting rules {}",
                     commit == nullptr ? "unknown" : commit, protocol::counting_rules);
}

}  // namespace whittle::cli
