#pragma once

#include <sys/mman.h>

#include <string>

#include "base/descriptor.h"
#include "base/files.h"
#include "base/invariant.h"

namespace whittle {

/// Gives bytes a path, for code that reads only files.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content) : file_(memfd_create("test", MFD_CLOEXEC)) {
    if (!write_all(file_.get(), content)) invariant_broken("a file in memory can be written");
  }

  [[nodiscard]] Path path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  Descriptor file_;
};

}  // namespace whittle
