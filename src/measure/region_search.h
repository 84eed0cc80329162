#pragma once

#include <map>

#include "symbols/naming/find_function.h"

namespace whittle {

/// Finds what a `--region` means in each file of a run. A name with `*` or `?` is a glob unless a function has that
/// very name, as `operator*` may, and it must be the same thing in every file.
class RegionSearch {
 public:
  /// Throws `uncountable` where a name has been taken for a glob, and then turns out to be a function's.
  FoundFunction find(const Path& file, const std::string& name, const Path& executable);

 private:
  enum class Meaning : uint8_t { unknown, name, glob };

  std::map<std::string, Meaning> meanings_;
};

}  // namespace whittle
