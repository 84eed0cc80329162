#pragma once

#include <sys/types.h>

#include <tuple>

#include "engine/launcher/engine_run.h"

namespace whittle::launcher {

/// A path of no file, so that code is not named by the symbols of another file that the launcher finds at `path`.
std::string marked_as_another_file(const std::string& path);

/// A program's `path` for a file of `bytes`, if that is not 0. It is marked where the file there has another size.
std::string path_for_naming(std::string_view path, uint64_t bytes);

/// Tells apart the files that one path names during a run, and holds them open until their code is named.
class FileVersions {
 public:
  /// The object for the file that is at `path` now, or was last. A file not seen before becomes `next`.
  Index number(const std::string& path, Index next);
  /// None where the object's file is not held.
  Descriptor release(Index object) { return std::move(held_[object]); }

 private:
  using Version = std::tuple<dev_t, ino_t, time_t, long>;

  std::map<std::string, std::pair<Version, Index>> latest_;
  HeldFiles held_;
};

}  // namespace whittle::launcher
