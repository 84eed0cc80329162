#pragma once

// What the caches that last between runs share. Their files can be made again, so no failure here is an error.

#include <sys/stat.h>

#include "base/files.h"

namespace whittle {

/// The folder for one kind of file, made if need be. Nothing if WHITTLE_NO_CACHE is set, if another user could plant
/// files there, or if this build of whittle cannot be told from others.
std::optional<Path> private_cache_folder(std::string_view name);

/// What a cached file means may change with any build of whittle, so this belongs in every key.
const std::string& own_build_id();

/// A file's time says when it was last used.
void note_use(int descriptor, const struct stat& status);

struct FolderLimits {
  uintmax_t bytes;
  size_t files;
};
void drop_least_used(const Path& folder, FolderLimits limits);

}  // namespace whittle
