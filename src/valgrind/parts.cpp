#include "valgrind/parts.h"

#include <map>
#include <utility>

namespace whittle::valgrind {

std::vector<Part> parts_of(const ProgramRun& program, bool separates_threads) {
  std::map<uint32_t, std::vector<const Stretch*>> undumped;
  auto next = program.stretches.begin();
  const auto advance_through = [&](uint32_t phase) {
    for (; next != program.stretches.end() && next->phase <= phase; ++next) undumped[next->thread].push_back(&*next);
  };

  std::vector<Part> parts;
  uint32_t number = 1;
  for (const PhaseEnd& end : program.phase_ends) {
    advance_through(end.phase);
    const uint32_t thread = separates_threads ? end.thread : 0;
    std::vector<const Stretch*> taken = std::exchange(undumped[thread], {});
    if (end.zeroes) continue;
    const std::string trigger = end.label.empty() ? "Client Request" : "Client Request: " + end.label;
    parts.push_back({.number = number++, .thread = thread, .trigger = trigger, .stretches = std::move(taken)});
  }
  if (program.ended_by_exec) return parts;

  advance_through(Stretch::last_phase);
  const uint32_t last_thread = separates_threads ? program.threads : 0;
  for (uint32_t thread = separates_threads ? 1 : 0; thread <= last_thread; ++thread) {
    parts.push_back({number, thread, true, "Program termination", std::move(undumped[thread])});
  }
  return parts;
}

}  // namespace whittle::valgrind
