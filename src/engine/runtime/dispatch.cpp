// Every way out of the code cache comes here, and every way back starts here.

#include <utility>

#include "engine/runtime/arena/function_query.h"
#include "engine/runtime/cache/glue.h"
#include "engine/runtime/lifecycle/exit.h"
#include "engine/runtime/metering/bank_choice.h"
#include "engine/runtime/metering/clearing.h"
#include "engine/runtime/metering/early_exits.h"
#include "engine/runtime/metering/function_regions.h"
#include "engine/runtime/metering/goroutines.h"
#include "engine/runtime/metering/harness_hooks.h"
#include "engine/runtime/metering/heap_calls.h"
#include "engine/runtime/metering/promoting.h"
#include "engine/runtime/metering/requests.h"
#include "engine/runtime/metering/watched_calls.h"
#include "engine/runtime/services.h"
#include "engine/runtime/signals/delivery.h"
#include "engine/runtime/system/program_memory.h"
#include "engine/runtime/system/settings.h"
#include "engine/runtime/tasks/guarding.h"
#include "engine/runtime/tasks/stopping.h"
#include "engine/runtime/turns/turns.h"
#include "engine/translate/call_event.h"

namespace whittle::engine {
namespace {

using Status = Destination::Status;

void attend(Thread& thread) {
  wait_while_stopped(thread);
  if (thread.attention.clear(Attention::counting_changed)) choose_bank(thread);
  if (const FatalSignal signal = deliver_signals(thread)) die_of_signal(thread, *signal);
}

/// Asks the launcher where the functions of the file at `address` start. That may take seconds, and no lock is held
/// meanwhile, so another thread may have been quicker, or may have mapped something else there.
void learn_hooks(Thread& thread, Address address) {
  const auto waiting_image = [address](Space& space) {
    const Mapping* mapping = space.memory.find(address);
    Image* image = mapping == nullptr ? nullptr : mapping->image.get();
    return image != nullptr && !image->hooks_known ? image : nullptr;
  };
  Image asked;
  {
    const LockedSpace space;
    const Image* image = waiting_image(*space);
    if (image == nullptr) return;
    asked = *image;
  }
  const auto starts = while_away(thread, [&] { return ask_for_functions(asked.path, asked.file.inode); });

  const LockedSpace space;
  Image* image = waiting_image(*space);
  if (image == nullptr || image->object != asked.object || image->file.inode != asked.file.inode) return;
  image->hooks.reserve(starts.size());
  for (const protocol::FunctionStart& start : starts) image->hooks.push_back(Hook::of(start, image->bias));
  image->hooks_known = true;
}

void consult_store(Thread& thread, Address address) {
  const std::optional<StoreQuery> query = LockedSpace()->cache.store_query(address);
  if (!query) return;
  const protocol::StoreAnswer answer = while_away(thread, [&] { return ask_for_stored_code(*query); });
  LockedSpace()->cache.take_stored_code(*query, answer);
}

Destination reach(Thread& thread, Arrival arrival, CacheAddress branch_end) {
  const Address address = thread.position.pc;
  // After a system call there is nothing to link, and usually nothing to translate, so the lock can be spared.
  if (arrival == Arrival::by_jump && branch_end == CacheAddress::none) {
    if (const EntryPoint* block = published_code().index.open_block(address)) return {.code = block->code};
  }
  return LockedSpace()->cache.reach(address, arrival, branch_end);
}

/// Deals with whatever keeps the thread from the code at its `pc`.
void remove_obstacle(Thread& thread, const Destination& destination) {
  if (destination.status == Status::needs_hooks) {
    learn_hooks(thread, thread.position.pc);
  } else if (destination.status == Status::needs_store) {
    consult_store(thread, thread.position.pc);
  } else if (destination.status == Status::needs_clearing) {
    clear_cache(thread);
  } else if (destination.status == Status::invalid_opcode) {
    raise_invalid_opcode(thread);
  } else if (!emulate_vsyscall(thread) && !take_detour(thread)) {
    raise_fetch_fault(thread, destination.fault_address);
  }
}

/// Returns whether the thread's destination still holds. A driver may send it elsewhere, and ending a phase may let
/// another thread clear the cache.
bool stop_at(Thread& thread, const Hook& hook) {
  const uint32_t version = published_code().version;
  if ((hook.roles & protocol::FunctionStart::go) != 0) enter_go_function(thread, hook.go_role);
  if ((hook.roles & protocol::FunctionStart::harness) != 0) enter_harness_hook(thread, hook.harness_hook);
  if (version != published_code().version || thread.position.pc != hook.address) return false;
  if ((hook.roles & protocol::FunctionStart::region) != 0) enter_function_region(thread, hook);
  return true;
}

/// Returns where in the cache the thread goes on from its `pc`, or from a handler's start if a signal comes first.
CacheAddress go_on(Thread& thread, Arrival arrival = Arrival::by_jump, CacheAddress branch_end = CacheAddress::none) {
  Position& position = thread.position;
  // Whatever makes a second round necessary may have cleared the cache, so the branch is linked only in the first.
  for (const Address target = position.pc;; branch_end = CacheAddress::none) {
    if (thread.attention.is_wanted()) {
      attend(thread);
      continue;
    }
    if (settings().takes_turns() && must_look_at_turn(thread)) {
      look_at_turn(thread);
      continue;
    }
    if (near_bank().is_outgrown()) {
      end_near_bank(thread);
      choose_bank(thread);
    }
    if (position.reentry && position.reentry.version == published_code().version) {
      thread.meter.count(position.reentry.early_exit_counter, -1);
      return position.reentry.code;
    }
    if (position.pc != target) arrival = Arrival::by_jump;
    const bool repeats_call = position.reentry.is_at_function_start;
    const Destination destination = reach(thread, repeats_call ? Arrival::by_call : arrival, branch_end);
    if (destination.status != Status::ready) {
      remove_obstacle(thread, destination);
      continue;
    }
    position.reentry = {};
    if (repeats_call) thread.meter.take_back_call();
    if (repeats_call && (settings().heap || settings().string_work)) expect_repeated_call(thread);
    if (!destination.stop || stop_at(thread, *destination.stop)) return destination.code;
  }
}

Transfer transfer_of(const CacheExit& exit) {
  if (exit.kind == CacheExit::Kind::stack_switched) return Transfer::stack_switch;
  return exit.arrival == Arrival::by_return ? Transfer::ordinary_return : Transfer::other;
}

CacheAddress take_branch(Thread& thread, const CacheExit& exit) {
  const bool is_direct = exit.kind == CacheExit::Kind::unlinked;
  if (!is_direct) thread.position.pc = Address{Slot<SLOT_TARGET>::get()};
  if (is_call(exit.arrival)) {
    // The call has pushed its landing as well as the program's return address.
    write_program(thread.registers.address(x86::Reg::rsp), uint64_t{0});
    thread.registers[x86::Reg::rsp] += sizeof(Address);
  } else if (!is_direct) {
    close_finished_regions(thread, transfer_of(exit));
    notice_awaited_returns(thread);
  }
  return go_on(thread, exit.arrival, exit.origin);
}

CacheAddress take_unforeseen_edge(Thread& thread, const CacheExit& exit) {
  const CodeCache::Detour detour = LockedSpace()->cache.detour_for(exit.origin);
  thread.meter.count(detour.counter, 1);
  thread.position.pc = detour.target;
  return go_on(thread, Arrival::by_jump, detour.branch_end);
}

/// For a thread that has not left its block.
CacheAddress go_back(Thread& thread, const CacheExit& exit) { return thread.position.paused_at = exit.origin; }

CacheAddress dispatch(Thread& thread) {
  const CacheExit exit = current_exit();
  thread.position = {};
  thread.position.pc = exit.target;
  switch (exit.kind) {
    case CacheExit::Kind::missed:
    case CacheExit::Kind::stack_switched:
    case CacheExit::Kind::unlinked:
      return take_branch(thread, exit);
    case CacheExit::Kind::unforeseen:
      return take_unforeseen_edge(thread, exit);
    case CacheExit::Kind::left_go_function:
      thread.position.pc = Address{Slot<SLOT_TARGET>::get()};
      close_finished_regions(thread, Transfer::other);
      leave_go_function(thread, static_cast<protocol::GoRole>(exit.length));
      break;
    case CacheExit::Kind::service:
      serve(thread, exit);
      break;
    case CacheExit::Kind::request:
      serve_request(thread);
      break;
    case CacheExit::Kind::code_changed:
      if (take_sample_of_check(exit)) return go_back(thread, exit);
      leave_block_early(thread, exit.origin);
      LockedSpace()->cache.forget_fragment(exit.origin);
      break;
    case CacheExit::Kind::trace_due:
      thread.meter.catch_up();
      return go_back(thread, exit);
    case CacheExit::Kind::heap_function_entered:
    case CacheExit::Kind::string_routine_entered:
      enter_watched_function(thread, exit);
      return go_back(thread, exit);
    case CacheExit::Kind::allocator_returns:
      leave_allocator(thread, exit);
      return go_back(thread, exit);
    case CacheExit::Kind::stack_loaded_in_allocator:
      notice_jump_out_of_allocator(thread);
      return go_back(thread, exit);
    case CacheExit::Kind::out_of_fuel:
    case CacheExit::Kind::out_of_fuel_in_function:
      leave_block_at_tick(thread, exit);
      break;
    case CacheExit::Kind::alarm:
      if (!answer_alarm(thread)) return go_back(thread, exit);
      leave_block_early(thread, exit.origin);
      promote_hot_code(thread);
      break;
    case CacheExit::Kind::busy_exit:
      if (answer_alarm(thread)) promote_hot_code(thread);
      break;
    case CacheExit::Kind::interrupted:
      leave_block_early(thread, thread.signals.arrived.interrupted_at);
      break;
  }
  return go_on(thread);
}

CacheAddress enter_cache(Thread& thread, CacheAddress code) {
  expect_no_locks();
  thread.meter.reserve_registers(thread.registers);
  return code;
}

}  // namespace

CacheAddress whittle_follow_call_event(Thread& thread, const CallEvent& event, Address stack_pointer) {
  thread.meter.follow(event, stack_pointer);
  return event.resume;
}

CacheAddress whittle_dispatch_first(Thread& thread) { return enter_cache(thread, go_on(thread)); }

CacheAddress whittle_dispatch(Thread& thread) {
  thread.meter.release_registers(thread.registers);
  return enter_cache(thread, dispatch(thread));
}

// The thread had been counted as back in its block, or as never having left it. Neither holds any longer.
CacheAddress whittle_dispatch_again(Thread& thread) {
  thread.meter.release_registers(thread.registers);
  Position& position = thread.position;
  if (position.reentry) thread.meter.count(position.reentry.early_exit_counter, 1);
  if (position.paused_at != CacheAddress::none) {
    leave_block_early(thread, std::exchange(position.paused_at, CacheAddress::none));
  }
  return enter_cache(thread, go_on(thread));
}

}  // namespace whittle::engine
