// Every system call takes the same way: its arguments are prepared by their kinds, its handler or else the kernel
// answers it, and its result is finished by its kind.

#include "engine/runtime/syscalls/system_call.h"

#include "engine/runtime/metering/early_exits.h"
#include "engine/runtime/metering/varying_inputs.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/syscalls/descriptor_timeouts.h"
#include "engine/runtime/syscalls/filter_calls.h"
#include "engine/runtime/syscalls/footprints.h"
#include "engine/runtime/syscalls/paths.h"
#include "engine/runtime/syscalls/perf_maps.h"
#include "engine/runtime/syscalls/turn_waits.h"
#include "engine/runtime/tasks/guarding.h"

namespace whittle::engine {
namespace {

using enum x86::Reg;

/// What a pipe answers to a call that wants this kind of descriptor; 0 where a pipe will do.
long error_of_pipe(Argument kind) {
  if (kind == Argument::seekable_fd) return -ESPIPE;
  if (kind == Argument::disk_fd) return -EINVAL;
  return kind == Argument::socket_fd ? -ENOTSOCK : 0;
}

bool reaches_runtime(Address begin, uint64_t size) {
  const Address end = begin + size;
  if (begin >= end || (begin >= layout::heap && end <= layout::stack_top)) return false;
  return LockedSpace()->memory.holds_runtime(align_down(begin), align_up(end));
}

/// Returns an error that ends the call, or 0.
long prepare_arguments(Call& call) {
  size_t paths = 0;
  for (size_t position = 0; position < call.arguments.size(); ++position) {
    const Argument kind = call.description.takes[position];
    if (is_descriptor(kind)) {
      if (call.thread.files.own().contains(call.integer(position))) call[position] = closed_descriptor;
      const long error = settings().hermetic ? error_of_pipe(kind) : 0;
      if (error != 0 && call.is_standard_stream(position)) return error;
    } else if (is_path(kind)) {
      resolve_path(call, position, call.system_paths[paths++]);
    } else if (kind == Argument::id && settings().hermetic) {
      call[position] = real_id(call.integer(position));
    } else if (kind == Argument::ipc_id && settings().takes_turns()) {
      call[position] = real_ipc_id(call.integer(position));
    } else if (kind == Argument::range && reaches_runtime(call.address(position), call[position + 1])) {
      return -ENOMEM;
    }
  }
  return 0;
}

/// Whatever was known of a number is out of date once the kernel gives it out again.
void note_new_descriptor(Call& call, int descriptor) {
  const LockedFiles files(call.thread.files);
  if (call.opened) {
    files->add(descriptor, std::move(*call.opened));
  } else {
    files->forget(descriptor, descriptor);
  }
}

long finish(Call& call, long result) {
  if (call.description.gives == ResultKind::new_ipc_id && settings().takes_turns() && !failed(result)) {
    return virtual_ipc_id(call.number, static_cast<int>(result));
  }
  if (call.description.name.empty() || (call.description.leaks && !failed(result))) note_unrepeatable_call(call.number);
  if (failed(result)) return result;
  if (settings().script_functions) follow_perf_map(call, result);
  if (call.description.gives == ResultKind::new_fd) note_new_descriptor(call, static_cast<int>(result));
  if (const auto position = call.description.find(Argument::fd_pair_out)) {
    const auto pair = read_program<std::array<int, 2>>(call.address(*position));
    for (const int descriptor : pair.value_or(std::array{-1, -1})) note_new_descriptor(call, descriptor);
  }
  const bool gives_real_id = call.description.gives == ResultKind::task_id && settings().hermetic;
  return gives_real_id ? virtual_id(static_cast<int>(result)) : result;
}

long perform(Call& call) {
  const CallDescription& description = call.description;
  const bool hermetic = settings().hermetic;
  if (description.varies && !hermetic) note_varying_input(call.thread, *description.varies, description.name);
  if (const long error = prepare_arguments(call); error != 0) return error;
  const Unguarded unguarded(call.thread, footprint_of(call));
  forestall_later_writes(call);
  const Handler handler = hermetic && description.hermetic != nullptr ? description.hermetic : description.handler;
  if (settings().takes_turns()) return finish(call, perform_in_turn(call, handler));
  const int64_t clock_before = hermetic ? run_state->virtual_nanoseconds.load() : 0;
  const long result = handler != nullptr ? handler(call) : call.run();
  if (hermetic && description.blocks) follow_descriptor_timeout(call, result, clock_before);
  return finish(call, result);
}

long perform_with_room(Call& call) {
  const long result = perform(call);
  if (!may_lack_mappings(call, result)) return result;
  const Unguarded unguarded(call.thread, Footprint::everything());
  return perform_system_call(call.thread, call.number, call.given);
}

}  // namespace

long perform_system_call(Thread& thread, long number, const CallArguments& arguments) {
  Call call(thread, number, arguments);
  return perform(call);
}

void serve_system_call(Thread& thread, const CacheExit& exit) {
  Registers& registers = thread.registers;
  Call call(thread, static_cast<int>(registers[rax]),
            {registers[rdi], registers[rsi], registers[rdx], registers[r10], registers[r8], registers[r9]});
  // It is counted first, because an exit or an exec does not come back.
  const auto counter = static_cast<uint32_t>(std::min<uint64_t>(call.number, protocol::system_call_counters - 1));
  const int64_t steps = layout::is_in_vdso(thread.position.pc) ? 0 : 1;
  thread.meter.count(counter, steps);

  // The instruction leaves its return address and the flags in these two, and a new thread inherits them.
  const uint64_t rcx_before = std::exchange(registers[rcx], value(thread.position.pc));
  const uint64_t r11_before = std::exchange(registers[r11], registers.flags);
  const uint32_t generation = published_code().generation;
  const std::optional<long> filtered = apply_filters(call);
  const long result = filtered ? *filtered : perform_with_room(call);
  if (call.replaced_registers) return;
  if (result != CALL_NOT_STARTED || filtered) {
    registers[rax] = result;
    return;
  }
  registers[rcx] = rcx_before;
  registers[r11] = r11_before;
  thread.meter.count(counter, -steps);
  if (generation == published_code().generation) {
    leave_block_early(thread, exit.origin);
  } else {
    take_back_service(thread, exit);
  }
}

}  // namespace whittle::engine
