#include "engine/runtime/calls/system_call.h"

#include <sys/random.h>

#include <utility>

#include "engine/runtime/calls/directory_entry.h"
#include "engine/runtime/counting/arena.h"
#include "engine/runtime/counting/banks.h"
#include "engine/runtime/counting/departures.h"
#include "engine/runtime/counting/varying_inputs.h"
#include "engine/runtime/glue.h"
#include "engine/runtime/hermetic/hermetic_calls.h"
#include "engine/runtime/memory/address_space.h"
#include "engine/runtime/signals/signals.h"

namespace whittle::engine {
namespace {

using enum x86::Reg;

void note_what_varies(Call& call) {
  const auto note = [&](InputKind kind, std::string_view what) { note_varying_input(call.thread, kind, what); };
  switch (call.number) {
    case SYS_clock_gettime:
      return note(InputKind::clock, "clock_gettime");
    case SYS_gettimeofday:
      return note(InputKind::clock, "gettimeofday");
    case SYS_time:
      return note(InputKind::clock, "time");
    case SYS_times:
      return note(InputKind::clock, "times");
    case SYS_getrusage:
      return note(InputKind::clock, "getrusage");
    case SYS_getpid:
      return note(InputKind::process_id, "getpid");
    case SYS_getrandom: {
      // glibc's malloc takes one word, for a key that no path depends on.
      const bool for_malloc = call[1] == sizeof(uint64_t) && call[2] == GRND_NONBLOCK &&
                              !std::exchange(call.process().hermetic.malloc_has_key, true);
      if (!for_malloc) note(InputKind::random, "getrandom");
      return;
    }
    default:
      return;
  }
}

/// The sanitizers still use it.
long list_in_old_style(Call& call) {
  call.number = SYS_getdents64;
  const long size = perform_as_seen(call);
  for (long offset = 0; offset < size;) {
    const DirectoryEntry entry{reinterpret_cast<char*>(call[1] + offset)};
    entry.make_old_style();
    offset += entry.size();
  }
  return size;
}

}  // namespace

long Call::run() {
  thread.signals.disturbed.store(false, std::memory_order_relaxed);
  thread.activity = Thread::in_kernel;
  const long result = whittle_guarded_call(number, arguments.data());
  thread.activity = Thread::running;
  wait_while_stopped(thread);
  const bool only_by_us = thread.signals.disturbed && (thread.attention & Thread::signal_arrived) == 0;
  return result == -EINTR && only_by_us ? CALL_NOT_STARTED : result;
}

long perform(Call& call) {
  for (const auto family : {memory_call, signal_call, descriptor_call, proc_file_call, process_call}) {
    if (const Answer answer = family(call)) return *answer;
  }
  return call.run();
}

long perform_as_seen(Call& call) {
  if (call.number == SYS_getdents) return list_in_old_style(call);
  if (arena::settings().hermetic) return perform_hermetically(call);
  note_what_varies(call);
  return perform_tracking_descriptors(call);
}

void serve_system_call(Thread& thread, CacheAddress site) {
  Registers& registers = thread.registers;
  Call call{thread,
            static_cast<int>(registers[rax]),
            {registers[rdi], registers[rsi], registers[rdx], registers[r10], registers[r8], registers[r9]}};
  const auto counter = static_cast<uint32_t>(std::min<uint64_t>(call.number, protocol::system_call_counters - 1));
  const int64_t steps = is_in_vdso(thread.pc) ? 0 : 1;
  count(thread, counter, steps);
  if (call.number == SYS_rt_sigreturn) return return_from_handler(thread);

  const uint64_t rcx_before = std::exchange(registers[rcx], thread.pc);
  const uint64_t r11_before = std::exchange(registers[r11], registers.flags);
  const long result = perform_as_seen(call);
  if (result != CALL_NOT_STARTED) {
    registers[rax] = result;
    return;
  }
  registers[rcx] = rcx_before;
  registers[r11] = r11_before;
  count(thread, counter, -steps);
  depart(thread, site);
}

}  // namespace whittle::engine
