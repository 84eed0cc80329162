#pragma once

// The kernel keeps anyone from writing to the file of a running program, but it takes the runtime for the program. So
// each process locks a byte of the arena's file that stands for its executable, and the others look before they write.

#include <sys/stat.h>

#include "engine/runtime/system/parts.h"

namespace whittle::engine {

class RunningFile : public EndedByExec {
 public:
  void set(long descriptor);
  /// The lock is the process's own, and is also lost when the arena's descriptor moves.
  void renew() const;
  void after_fork(const Clone& /*clone*/) const { renew(); }

  /// Whether any process of the run has this file as its executable.
  static bool is_running(const struct stat& file);

 private:
  int64_t byte_ = 0;
};

}  // namespace whittle::engine
