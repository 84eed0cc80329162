#pragma once

// What the caches that last between runs share. Their files can be made again, so no failure here is an error.

#include <sys/stat.h>

#include <chrono>

#include "base/files.h"

namespace whittle {

/// The folder for one kind of file, made if need be. Nothing if WHITTLE_NO_CACHE is set, if another user could plant
/// files there, or if this build of whittle cannot be told from others.
std::optional<Path> private_cache_folder(std::string_view name);

/// What a cached file means may change with any build of whittle, so this belongs in every key.
const std::string& own_build_id();

using SystemTime = std::chrono::sys_time<std::chrono::nanoseconds>;

/// Whether any later write to this file is sure to move its time of last change, which no program can set. A hash of
/// its content may then be kept under its status.
bool is_known_by_status(int descriptor, SystemTime changed, SystemTime now);

/// A file's time says when it was last used.
void note_use(int descriptor, const struct stat& status);

struct FolderLimits {
  uintmax_t bytes;
  size_t files;
};
void drop_least_used(const Path& folder, FolderLimits limits);

}  // namespace whittle
