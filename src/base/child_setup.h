#pragma once

// What the ways of starting a child process share.

#include <array>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "base/files.h"

namespace whittle {

/// Above 2, so that setting up one standard stream cannot overwrite the source of another.
Descriptor copy_for_child(int number);

/// Pointers into `strings` and then a null one, as `execve` takes them.
std::vector<char*> as_c_strings(const std::vector<std::string>& strings);

/// What a child does to itself before its exec. The parent makes it, before the fork.
class ChildSetup {
 public:
  /// Each of `streams` is from `copy_for_child`, or -1 to inherit ours. `directory` is empty for the current one.
  ChildSetup(std::array<int, 3> streams, Path directory, bool own_group);

  /// Makes only system calls, as the child of a `vfork` or of a process with threads must. False, with errno set, where
  /// the directory cannot be entered.
  [[nodiscard]] bool apply() const;

  /// " in DIRECTORY" or nothing, for a message.
  [[nodiscard]] std::string place() const { return directory_.empty() ? "" : " in " + directory_.string(); }

 private:
  std::array<int, 3> streams_;
  Path directory_;
  bool own_group_;
  bool ignores_children_;
};

}  // namespace whittle
