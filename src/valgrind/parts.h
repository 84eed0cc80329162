#pragma once

#include "engine/launcher/program_run.h"

namespace whittle::valgrind {

/// What one dump writes, for one thread or for all.
struct Part {
  uint32_t number = 1;
  uint32_t thread = 0;  ///< 0 for all.
  bool is_last = false;
  std::string trigger;
  std::vector<const Stretch*> stretches;
};

/// Plays a program's requests to dump and zero. Where threads are separate, a request concerns only the one that made
/// it. What is left at an exec is lost, as it is under Valgrind.
std::vector<Part> parts_of(const ProgramRun& program, bool separates_threads);

}  // namespace whittle::valgrind
