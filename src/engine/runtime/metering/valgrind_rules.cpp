#include "engine/runtime/metering/valgrind_rules.h"

#include <algorithm>

#include "base/glob.h"
#include "engine/runtime/system/settings.h"
#include "engine/runtime/tasks/space.h"

namespace whittle::engine {
namespace {

uint32_t number_in_stretches(const Thread& thread) {
  return header().valgrind.separates_threads ? thread.identity.number : 0;
}

}  // namespace

void begin_program_as_valgrind(Thread& thread) {
  if (!stands_in_for_valgrind()) return;
  thread.process().counting.started = !settings().wait_for_start;
  thread.regions.collecting = thread.regions.new_threads_collect = settings().collects_at_start;
  thread.regions.choice_before_exec = protocol::no_number;
  begin_task_as_valgrind(thread);
}

void begin_task_as_valgrind(Thread& thread) {
  if (valgrind_tool() != protocol::ValgrindTool::callgrind) return;
  const uint32_t root = thread.meter.current_call_tree()->move_to_new_root();
  LockedSpace()->log.append(protocol::CallRootRecord{
      .node = root, .process = thread.process().identity.id, .thread = number_in_stretches(thread)});
}

uint32_t stretch_for(Thread& thread, uint32_t phase) {
  const std::string name = text(thread.process().identity.id, " ", phase, " ", number_in_stretches(thread));
  return LockedSpace()->regions.number_for(protocol::no_number, name);
}

bool is_toggled(const Thread& thread) {
  const auto toggles = [](const OpenRegion& call) { return call.choice != protocol::no_number; };
  return std::ranges::count_if(thread.regions.open, toggles) % 2 != 0;
}

void forget_toggles(Thread& thread) {
  for (OpenRegion& call : thread.regions.open) call.choice = protocol::no_number;
}

bool is_left_untraced(std::string_view name) {
  if (!settings().counts_children) return true;
  const auto& list = header().valgrind.skipped_children;
  for (std::string_view rest(list.begin(), std::ranges::find(list, '\0')); !rest.empty();) {
    const std::string_view glob = rest.substr(0, rest.find(','));
    if (matches_glob(glob, name)) return true;
    rest.remove_prefix(std::min(rest.size(), glob.size() + 1));
  }
  return false;
}

}  // namespace whittle::engine
