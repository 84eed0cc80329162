#include "engine/launcher/switch_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/launcher/damage.h"
#include "engine/launcher/run_totals.h"

namespace whittle::launcher {
namespace {

using protocol::Switch;

constexpr uint64_t switches_at_a_time = 4096;

std::string line_of(const Switch& change) {
  require_intact(change.task > 0 && change.call >= -1 && change.nanoseconds >= 0, "a switch between tasks");
  const size_t call = std::min<size_t>(change.call, protocol::system_call_counters - 1);
  return fmt::format("{} ns: task {} at {:#x}{}\n", change.nanoseconds, change.task, value(change.address),
                     change.call == -1 ? "" : " in " + system_call_name(call));
}

}  // namespace

void write_switch_log(const SharedArena& arena, const TextSink& sink) {
  const uint64_t made = arena.header().switches;
  const uint64_t kept = std::min(made, protocol::max_switches);
  std::vector<Switch> switches;
  for (uint64_t first = 0; first < kept; first += switches_at_a_time) {
    switches.resize(std::min(switches_at_a_time, kept - first));
    arena.read(protocol::switches_offset + (first * sizeof(Switch)), std::as_writable_bytes(std::span(switches)));
    // A kill may come between the counting of the last switch and its writing.
    if (first + switches.size() == made && switches.back().task == 0) switches.pop_back();
    std::string lines;
    for (const Switch& change : switches) lines += line_of(change);
    sink(lines);
  }
  if (made > kept) sink(fmt::format("and {} more\n", made - kept));
}

}  // namespace whittle::launcher
