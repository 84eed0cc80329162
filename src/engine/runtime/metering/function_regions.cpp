#include "engine/runtime/metering/function_regions.h"

#include <algorithm>

#include "engine/runtime/metering/bank_choice.h"
#include "engine/runtime/metering/goroutines.h"
#include "engine/runtime/metering/regions.h"
#include "engine/runtime/system/program_memory.h"
#include "engine/runtime/system/settings.h"
#include "engine/runtime/tasks/space.h"

namespace whittle::engine {
namespace {

/// No two stacks are this close together.
constexpr uint64_t small_frame_bytes = 2048;
/// In a coroutine, a call that is this far below another is taken to be on another stack.
constexpr uint64_t small_stack_bytes = 16384;

void report_lost_call() {
  post_notice(header().miscounted,
              {"the end of a --region function in a coroutine could not be followed, so its count is wrong; give each "
               "coroutine a stack with a guard page and keep it on one thread, or use whittle.h"});
}

/// Whether `above` may be in an older frame of the stack that holds `below`.
bool may_share_stack(Space& space, const Thread& thread, Address below, Address above) {
  const AlternateStack& signal_stack = thread.signals.alternate_stack;
  if (above < below || signal_stack.holds(below) != signal_stack.holds(above)) return false;
  const Mapping* mapping = space.memory.find(below);
  return mapping != nullptr && above <= mapping->end;
}

bool is_in_coroutine(Space& space, const Thread& thread, Address stack_pointer) {
  return !thread.signals.alternate_stack.holds(stack_pointer) &&
         !may_share_stack(space, thread, stack_pointer, thread.regions.stack_top);
}

/// Whether a later return to this address, at this depth, can only be that of a call of the same function.
bool is_direct_call_of(Address function, Address return_address) {
  constexpr uint8_t call_opcode = 0xe8;
  return read_program<uint8_t>(return_address - 5) == call_opcode &&
         return_address + read_program<int32_t>(return_address - 4).value_or(0) == function;
}

/// For a thread that is entering the function of an open call again.
bool seems_to_be_within(Space& space, const Thread& thread, const OpenRegion& outer) {
  const Address now = thread.registers.stack_pointer();
  if (!outer.is_call() || outer.is_goroutines_call() || thread.signals.alternate_stack.holds(now)) return true;
  if (!may_share_stack(space, thread, now, outer.stack_pointer)) return false;
  return !is_in_coroutine(space, thread, now) || now + small_stack_bytes > outer.lowest_call;
}

enum class Fate : uint8_t { goes_on, returned, unwound, lost };

Fate fate_of(Space& space, const Thread& thread, OpenRegion& call, bool has_loaded_stack_pointer) {
  if (call.is_goroutines_call()) {
    const uint64_t depth = depth_in_goroutine(thread);
    return depth != 0 && depth < call.depth ? Fate::returned : Fate::goes_on;
  }
  const Address entry = call.stack_pointer;
  const Address now = thread.registers.stack_pointer();
  // A handler on the stack for signals runs within whatever it interrupted, and ends when that stack is left.
  const AlternateStack& signal_stack = thread.signals.alternate_stack;
  if (signal_stack.holds(entry) != signal_stack.holds(now))
    return signal_stack.holds(entry) ? Fate::unwound : Fate::goes_on;
  if (now == entry + sizeof(Address)) return Fate::returned;

  const bool is_above = now > entry && may_share_stack(space, thread, entry, now);
  if (!is_in_coroutine(space, thread, entry)) return is_above ? Fate::unwound : Fate::goes_on;
  if (has_loaded_stack_pointer) {
    if (is_above && !call.is_suspended) return Fate::unwound;
    call.is_suspended = !may_share_stack(space, thread, now, entry);
  }
  const bool is_away = now > entry || !may_share_stack(space, thread, now, entry);
  return is_away && read_program<Address>(entry) != call.return_address ? Fate::lost : Fate::goes_on;
}

/// Named regions that were opened within a call close with it. Returns whether any region closed.
bool drop_finished(Space& space, Thread& thread, bool has_loaded_stack_pointer) {
  std::vector<OpenRegion>& open = thread.regions.open;
  auto kept = open.begin();
  bool is_dropping = false;
  for (OpenRegion& region : open) {
    if (region.is_call()) {
      const Fate fate = fate_of(space, thread, region, has_loaded_stack_pointer);
      if (fate == Fate::lost) report_lost_call();
      const bool has_not_gone_far = thread.registers.stack_pointer() - region.stack_pointer < small_stack_bytes / 2;
      if (fate != Fate::goes_on && has_not_gone_far) space.calls_in_doubt.by_stack_pointer.erase(region.stack_pointer);
      is_dropping = fate != Fate::goes_on;
    }
    if (!is_dropping) *kept++ = region;
  }
  const bool has_dropped = kept != open.end();
  open.erase(kept, open.end());
  return has_dropped;
}

void check_for_unexpected_return(Space& space, const Thread& thread) {
  auto& in_doubt = space.calls_in_doubt.by_stack_pointer;
  const auto found = in_doubt.find(thread.registers.stack_pointer() - sizeof(Address));
  if (found == in_doubt.end() || found->second.return_address != thread.position.pc) return;
  if (std::ranges::count(thread.regions.open, found->second.recursion_within, &OpenRegion::region) == 0)
    report_lost_call();
  in_doubt.erase(found);
}

}  // namespace

void enter_function_region(Thread& thread, const Hook& hook) {
  close_finished_regions(thread, Transfer::other);
  // The functions of one glob share a region, but each toggles by itself.
  const std::string name =
      settings().regions_toggle ? text(value(hook.address)) : &settings().regions[hook.region_name];
  const Address now = thread.registers.stack_pointer();
  const Address return_address = read_program<Address>(now).value_or(Address::null);
  const uint64_t depth = depth_in_goroutine(thread);
  {
    const LockedSpace space;
    const auto is_outer_call = [&](const OpenRegion& open) {
      return open.stack_pointer != OpenRegion::ends_by_request && space->regions.name(open.region) == name &&
             seems_to_be_within(*space, thread, open);
    };
    const auto outer = std::ranges::find_if(thread.regions.open, is_outer_call);
    const bool is_recursion = outer != thread.regions.open.end();
    // A tail call of the function to itself is still the same call.
    if (is_recursion && (now == outer->stack_pointer || outer->is_goroutines_call())) return;
    auto& in_doubt = space->calls_in_doubt.by_stack_pointer;
    in_doubt.erase(now);
    if (is_recursion && now + small_frame_bytes >= outer->lowest_call) {
      if (now < outer->stack_pointer) outer->lowest_call = std::min(outer->lowest_call, now);
      return;
    }
    space->cache.watch_returns_to(return_address);
    if (depth == 0 && (is_direct_call_of(hook.address, return_address) || is_in_coroutine(*space, thread, now))) {
      in_doubt[now] = {return_address, is_recursion ? outer->region : protocol::no_number};
    }
    if (is_recursion) return;
  }
  open_region(thread, name, now);
  thread.regions.open.back().return_address = return_address;
  thread.regions.open.back().lowest_call = now;
  thread.regions.open.back().depth = depth;
  thread.meter.count(protocol::entries_counter, 1);
}

void close_finished_regions(Thread& thread, Transfer transfer) {
  if (!settings().selects_regions()) return;
  {
    const LockedSpace space;
    const bool has_closed = drop_finished(*space, thread, transfer == Transfer::stack_switch);
    if (transfer == Transfer::ordinary_return) check_for_unexpected_return(*space, thread);
    if (!has_closed) return;
  }
  choose_bank(thread);
}

}  // namespace whittle::engine
