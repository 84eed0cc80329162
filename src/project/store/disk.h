#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "base/files.h"

namespace whittle {

/// The file system, as the store sees it. Tests put one in memory in its place.
class Disk {
 public:
  virtual ~Disk() = default;

  /// Nothing for a file that cannot be read.
  virtual std::optional<std::string> read(const Path& file) = 0;
  /// The time since the file was written; nothing if it does not exist.
  virtual std::optional<std::chrono::seconds> age(const Path& file) = 0;
  /// What is directly in `folder`; nothing if there is no such folder.
  virtual std::optional<std::vector<Path>> list(const Path& folder) = 0;

  /// Makes `folder`, and throws now what a `write` in it would throw.
  virtual void prepare(const Path& folder) = 0;
  /// Makes the file's folder if it is missing. The file appears whole or not at all.
  virtual void write(const Path& file, std::string_view content) = 0;
  /// Removes a file, or a folder if it is empty. Returns the bytes that this freed.
  virtual uintmax_t remove(const Path& path) = 0;

  /// Waits for a lock on one byte of `file`, which lasts until the descriptor is closed.
  virtual Descriptor lock_byte(const Path& file, off_t offset) = 0;
};

Disk& real_disk();

}  // namespace whittle
