#include "engine/runtime/metering/regions.h"

#include <algorithm>

#include "base/glob.h"
#include "engine/runtime/metering/bank_choice.h"
#include "engine/runtime/system/program_memory.h"
#include "engine/runtime/system/settings.h"
#include "engine/runtime/tasks/space.h"

namespace whittle::engine {
namespace {

using protocol::no_number;

constexpr size_t max_depth = 1'000'000;

}  // namespace

uint32_t choice_named(std::string_view name) {
  if (settings().regions_toggle) return no_number;
  const char* const choices = settings().regions.data();
  for (const char* choice = choices; *choice != '\0'; choice += std::strlen(choice) + 1) {
    if (matches_glob(choice, name)) return static_cast<uint32_t>(choice - choices);
  }
  return no_number;
}

void open_region(Thread& thread, const std::string& name, Address stack_pointer) {
  std::vector<OpenRegion>& open = thread.regions.open;
  if (open.size() == max_depth) refuse("the program's regions nest a million deep; is an end missing?");
  // Toggles do not nest as regions do. One has a choice if it takes effect, which it does only while counting is on.
  const bool toggles = settings().regions_toggle;
  const OpenRegion outer = toggles ? OpenRegion{} : thread.regions.innermost();
  uint32_t choice = outer.choice != no_number ? outer.choice : choice_named(name);
  if (toggles && thread.process().counting.started) choice = 0;
  open.push_back({LockedSpace()->regions.number_for(outer.region, name), choice, stack_pointer});
  choose_bank(thread);
}

void begin_named_region(Thread& thread, const std::string& name) {
  open_region(thread, name, OpenRegion::ends_by_request);
  thread.meter.count(protocol::entries_counter, 1);
}

void end_named_region(Thread& thread) {
  std::vector<OpenRegion>& open = thread.regions.open;
  if (open.empty() || open.back().stack_pointer != OpenRegion::ends_by_request) return;
  open.pop_back();
  choose_bank(thread);
}

void resume_region_after_exec(Thread& thread) {
  const uint32_t choice = thread.regions.choice_before_exec;
  if (choice != no_number) open_region(thread, &settings().regions[choice], OpenRegion::never_ends);
}

}  // namespace whittle::engine
