#include "engine/runtime/counting/regions.h"

#include <algorithm>

#include "engine/runtime/code_cache.h"
#include "engine/runtime/counting/arena.h"
#include "engine/runtime/counting/banks.h"
#include "engine/runtime/memory/address_space.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/simulate/simulation.h"
#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

enum Request : uint32_t {
  cachegrind_start = 0x43470000,
  cachegrind_stop = 0x43470001,
  callgrind_dump = 0x43540000,
  callgrind_zero = 0x43540001,
  callgrind_toggle = 0x43540002,
  callgrind_dump_at = 0x43540003,
  callgrind_start = 0x43540004,
  callgrind_stop = 0x43540005,
  region_begin = 0x57540000,
  region_end = 0x57540001,
};

constexpr size_t max_name_bytes = 256;
constexpr size_t max_depth = 1'000'000;

struct Region {
  uint32_t parent;
  std::string name;
  std::string path;
  uint32_t entries_counter;
};

std::vector<Region> regions;
std::map<std::pair<uint32_t, std::string>, uint32_t> region_numbers;

/// A region inside one of its own name is that one again, so recursion makes no new names.
uint32_t region_for(uint32_t parent, const std::string& name) {
  for (uint32_t outer = parent; outer != protocol::no_number; outer = regions[outer].parent) {
    if (regions[outer].name == name) return outer;
  }
  const auto [place, is_new] = region_numbers.try_emplace({parent, name}, regions.size());
  if (is_new) {
    const protocol::CounterMeaning entries{0, Event::none};
    const std::string path = parent == protocol::no_number ? name : text(regions[parent].path, "/", name);
    if (path.size() > 64 * max_name_bytes) refuse("the program's regions nest too deeply; is an end missing?");
    regions.push_back({parent, name, path, add_counters({&entries, 1})});
    arena::log(protocol::RegionRecord{{}, regions.back().entries_counter}, arena::with_nul(path));
  }
  return place->second;
}

uint32_t choice_named(std::string_view name) {
  const char* const choices = arena::settings().regions.data();
  for (const char* choice = choices; *choice != '\0'; choice += std::strlen(choice) + 1) {
    if (name == choice) return static_cast<uint32_t>(choice - choices);
  }
  return protocol::no_number;
}

/// Returns the counter of its entries.
uint32_t open_region(Thread& thread, const std::string& name, Address stack_pointer) {
  std::vector<OpenRegion>& open = thread.counting.regions;
  if (open.size() == max_depth) refuse("the program's regions nest a million deep; is an end missing?");
  const OpenRegion outer = open.empty() ? OpenRegion{} : open.back();
  uint32_t entries_counter = 0;
  {
    const Holding holding(space_lock);
    open.push_back({region_for(outer.region, name),
                    outer.choice != protocol::no_number ? outer.choice : choice_named(name), stack_pointer});
    entries_counter = regions[open.back().region].entries_counter;
  }
  choose_bank(thread);
  return entries_counter;
}

std::string name_at(Address address) {
  const std::optional<std::string> name = read_program_text(address, max_name_bytes);
  if (!name) refuse("the program named a region with a bad pointer; pass a C string");
  return name->substr(0, max_name_bytes);
}

void end_named_region(Thread& thread) {
  std::vector<OpenRegion>& open = thread.counting.regions;
  if (open.empty() || open.back().stack_pointer != 0) return;
  open.pop_back();
  choose_bank(thread);
}

/// Only on the function's own stack does the stack pointer tell: a handler or a coroutine may run above it.
bool has_finished(Thread& thread, const OpenRegion& region) {
  const Address entry = region.stack_pointer;
  const Address now = thread.registers[x86::Reg::rsp];
  if (entry == 0 || entry == UINT64_MAX) return false;
  const AlternateStack& signal_stack = thread.signals.alternate_stack;
  if (signal_stack.holds(entry) != signal_stack.holds(now)) return signal_stack.holds(entry);
  if (now <= entry) return false;
  if (now - entry == sizeof(Address)) return true;
  const Holding holding(space_lock);
  const Mapping* stack = address_space.find(entry);
  return stack == nullptr || now <= stack->end;
}

template <typename Change>
void change_process(Thread& thread, Change change) {
  {
    const Holding holding(space_lock);
    change(thread.process->counting);
    interrupt_others(thread, Thread::counting_changed);
  }
  choose_bank(thread);
}

/// Ends the stretch of counts since the last dump: it gets `name`, or without one it is dropped.
void end_phase(Thread& thread, const std::optional<std::string>& name) {
  if (!name && arena::settings().calls) {
    if (thread.process->counting.dumps != 0 || thread.process->threads_started > 1) {
      refuse("--calls cannot follow CALLGRIND_ZERO_STATS after a dump or with threads; use --region or drop --calls");
    }
    thread.simulation->forget_costs(thread);
  }
  change_process(thread, [&](ProcessCounting& process) {
    std::string label;
    if (name) label = name->empty() ? text("dump ", process.dumps + 1) : *name;
    arena::log(protocol::PhaseRecord{{}, process.phase, !name}, arena::with_nul(label));
    process.dumps += name ? 1 : 0;
    process.phase = arena::header().phases++;
  });
}

/// Under --wait-for-start, a program that toggles is taken to start with collection off in every thread.
void toggle(Thread& thread) {
  if (arena::settings().wait_for_start && thread.process->counting.collects_at_first) {
    if (thread.process->counting.started) end_phase(thread, std::nullopt);
    change_process(thread, [&](ProcessCounting& process) {
      process.started = true;
      process.collects_at_first = false;
      for (Thread* each : thread.process->threads) each->counting.collecting = false;
    });
  }
  thread.counting.collecting = !thread.counting.collecting;
  choose_bank(thread);
}

}  // namespace

void enter_function_region(Thread& thread, const Hook& hook) {
  close_finished_regions(thread);
  const std::string name = &arena::settings().regions[hook.region_name];
  const Address stack_pointer = thread.registers[x86::Reg::rsp];
  {
    const Holding holding(space_lock);
    const auto is_this_function = [&](const OpenRegion& open) {
      return open.stack_pointer != 0 && regions[open.region].name == name;
    };
    if (std::ranges::any_of(thread.counting.regions, is_this_function)) return;
    if (const auto return_address = read_program<Address>(stack_pointer)) watch_returns_to(*return_address);
  }
  count(thread, open_region(thread, name, stack_pointer), 1);
}

void close_finished_regions(Thread& thread) {
  std::vector<OpenRegion>& open = thread.counting.regions;
  const auto outermost_finished =
      std::ranges::find_if(open, [&](const OpenRegion& region) { return has_finished(thread, region); });
  if (outermost_finished == open.end()) return;
  open.erase(outermost_finished, open.end());
  choose_bank(thread);
}

void continue_region(Thread& thread, uint32_t choice) {
  open_region(thread, &arena::settings().regions[choice], UINT64_MAX);
}

// Every other request keeps its default answer, so the program behaves as it does outside Valgrind.
void serve_request(Thread& thread) {
  const auto words = read_program<std::array<uint64_t, 2>>(thread.registers[x86::Reg::rax]);
  if (!words) return;
  const auto [request, argument] = *words;
  switch (request) {
    case cachegrind_start:
    case callgrind_start:
      return change_process(thread, [](ProcessCounting& process) { process.started = true; });
    case cachegrind_stop:
    case callgrind_stop:
      return change_process(thread, [](ProcessCounting& process) { process.started = false; });
    case callgrind_toggle:
      return toggle(thread);
    case callgrind_zero:
      return end_phase(thread, std::nullopt);
    case callgrind_dump:
      return end_phase(thread, "");
    case callgrind_dump_at:
      return end_phase(thread, name_at(argument));
    case region_begin:
      return count(thread, open_region(thread, name_at(argument), 0), 1);
    case region_end:
      return end_named_region(thread);
    default:
      return;
  }
}

}  // namespace whittle::engine
