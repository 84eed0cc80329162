#include "engine/runtime/metering/requests.h"

#include "engine/runtime/metering/bank_choice.h"
#include "engine/runtime/metering/phases.h"
#include "engine/runtime/metering/regions.h"
#include "engine/runtime/metering/running_total.h"
#include "engine/runtime/metering/valgrind_rules.h"
#include "engine/runtime/system/program_memory.h"
#include "engine/runtime/system/settings.h"

namespace whittle::engine {
namespace {

enum RequestCode : uint32_t {
  running_on_valgrind = 0x1001,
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

std::string name_at(Address address) {
  const size_t most = settings().poses_as_valgrind ? protocol::max_case_name_bytes : RegionTable::max_name_bytes;
  const std::optional<std::string> name = read_program_text(address, most);
  if (!name) refuse("the program named a region with a bad pointer; pass a C string");
  return name->substr(0, most);
}

/// Makes a change after which every thread of the process must choose its bank again.
template <typename Change>
void change_process(Thread& thread, Change change) {
  {
    const LockedSpace space;
    change(*space, thread.process().counting);
    interrupt_others(space, thread, Attention::counting_changed);
  }
  choose_bank(thread);
}

void set_started(Thread& thread, bool started) {
  if (settings().regions_toggle && started != thread.process().counting.started) forget_toggles(thread);
  change_process(thread, [started](Space& /*space*/, ProcessCounting& process) { process.started = started; });
}

void dump(Thread& thread, const std::string& name) {
  if (stands_in_for_valgrind()) return keep_phase(thread, name);
  const std::string_view only_case = settings().only_case.data();
  const bool describes_run = settings().harness == protocol::Harness::codspeed && name.starts_with("Metadata: ");
  if (describes_run || (!only_case.empty() && name != only_case)) return discard_phase(thread);
  keep_phase(thread, name.empty() ? text("dump ", thread.process().counting.dumps + 1) : name);
}

/// Under --wait-for-start, the first toggle shows that the program expects to start with collection off in every
/// thread.
void toggle(Thread& thread) {
  if (settings().wait_for_start && thread.regions.new_threads_collect && !stands_in_for_valgrind()) {
    if (thread.process().counting.started) discard_phase(thread);
    change_process(thread, [&](Space& space, ProcessCounting& process) {
      process.started = true;
      for (Thread* each : space.tasks.threads_of(thread.process())) {
        each->regions.collecting = false;
        each->regions.new_threads_collect = false;
      }
    });
  }
  thread.regions.collecting = !thread.regions.collecting;
  choose_bank(thread);
}

/// Each of Valgrind's tools passes over the requests of the others.
bool is_for_another_tool(uint64_t code) {
  if (!stands_in_for_valgrind() || code == running_on_valgrind) return false;
  const uint64_t first = valgrind_tool() == protocol::ValgrindTool::callgrind ? callgrind_dump : cachegrind_start;
  return code >> 16 != first >> 16;
}

}  // namespace

// Every other request keeps its default answer, so the program behaves as it does outside Valgrind.
void serve_request(Thread& thread) {
  struct Words {
    uint64_t code;
    Address argument;
  };
  const std::optional<Words> words = read_program<Words>(thread.registers.address(x86::Reg::rax));
  if (!words) return;
  start_running_total_if_due(thread);
  // A harness's timer decides what is counted and under which name, whatever else the program has been prepared for.
  const bool is_about_region = words->code == region_begin || words->code == region_end;
  if (settings().follows_timer() && !(is_about_region && settings().selects_regions())) return;
  if (is_for_another_tool(words->code)) return;
  switch (words->code) {
    case running_on_valgrind:
      if (settings().poses_as_valgrind) thread.registers[x86::Reg::rdx] = 1;
      return;
    case cachegrind_start:
    case callgrind_start:
      return set_started(thread, true);
    case cachegrind_stop:
    case callgrind_stop:
      return set_started(thread, false);
    case callgrind_toggle:
      return toggle(thread);
    case callgrind_zero:
      return discard_phase(thread);
    case callgrind_dump:
      return dump(thread, "");
    case callgrind_dump_at:
      return dump(thread, name_at(words->argument));
    case region_begin:
      return begin_named_region(thread, name_at(words->argument));
    case region_end:
      return end_named_region(thread);
    default:
      return;
  }
}

}  // namespace whittle::engine
