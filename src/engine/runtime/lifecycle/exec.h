#pragma once

#include <string>

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// The arguments of `execveat`.
struct ExecRequest {
  int directory = AT_FDCWD;
  Address given_path{};  ///< As the program spelt it.
  Address path{};        ///< The same, unless it leads through a file of /proc that would show the runtime.
  Address arguments{};
  Address environment{};
  int flags = 0;
};

/// Starts a new runtime, which loads the new program. It returns only with an error, or with CALL_NOT_STARTED.
long exec_program(Thread& thread, const ExecRequest& request);

}  // namespace whittle::engine
