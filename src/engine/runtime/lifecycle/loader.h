#pragma once

// The kernel's part of an exec, done at addresses of our choosing.

#include <span>
#include <string_view>

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

struct Program {
  long descriptor;
  std::string_view path;  ///< As it was given to exec.
  std::span<const std::string> arguments;
  std::span<const std::string> environment;
  uint64_t more_features;  ///< The kernel's AT_HWCAP2.
};

/// Maps the program, its loader, the vDSO and the stack, and points the thread at the first instruction.
void load_program(Thread& thread, const Program& program);

}  // namespace whittle::engine
