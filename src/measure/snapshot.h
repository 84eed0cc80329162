#pragma once

#include <array>
#include <optional>
#include <span>

#include "base/files.h"
#include "profile/profile.h"

namespace whittle {

/// What tells whether a source file is still the one that was compiled.
struct SourceOrigin {
  std::filesystem::file_time_type built;  ///< Of the binary.
  std::optional<std::array<uint8_t, 16>> md5;
  bool packaged = false;  ///< Built elsewhere, so that a relative path means nothing here.
};

/// Copies the profile's source files into it, and marks and warns of the stale ones. There is one origin for each
/// file. A relative path is tried in `directory`.
void take_snapshot(Profile& profile, std::span<const SourceOrigin> origins, const Path& directory);

}  // namespace whittle
