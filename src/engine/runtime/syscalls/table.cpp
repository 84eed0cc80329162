#include "engine/runtime/syscalls/clock_calls.h"
#include "engine/runtime/syscalls/copied_files.h"
#include "engine/runtime/syscalls/descriptor_calls.h"
#include "engine/runtime/syscalls/directory_calls.h"
#include "engine/runtime/syscalls/file_calls.h"
#include "engine/runtime/syscalls/filter_calls.h"
#include "engine/runtime/syscalls/id_calls.h"
#include "engine/runtime/syscalls/limit_calls.h"
#include "engine/runtime/syscalls/machine_calls.h"
#include "engine/runtime/syscalls/memory_calls.h"
#include "engine/runtime/syscalls/message_calls.h"
#include "engine/runtime/syscalls/namespace_calls.h"
#include "engine/runtime/syscalls/option_calls.h"
#include "engine/runtime/syscalls/process_calls.h"
#include "engine/runtime/syscalls/range_calls.h"
#include "engine/runtime/syscalls/reading_calls.h"
#include "engine/runtime/syscalls/ring_timeouts.h"
#include "engine/runtime/syscalls/robust_locks.h"
#include "engine/runtime/syscalls/signal_calls.h"
#include "engine/runtime/syscalls/stream_calls.h"
#include "engine/runtime/syscalls/timer_calls.h"
#include "engine/runtime/syscalls/turn_fifos.h"
#include "engine/runtime/syscalls/turn_futexes.h"
#include "engine/runtime/syscalls/turn_polls.h"
#include "engine/runtime/syscalls/turn_signals.h"
#include "engine/runtime/syscalls/turn_sockets.h"
#include "engine/runtime/syscalls/turn_timers.h"
#include "engine/runtime/syscalls/turn_transfers.h"
#include "engine/runtime/syscalls/turn_waits.h"
#include "engine/runtime/syscalls/waits.h"
#include "engine/runtime/system/call_names.h"

namespace whittle::engine {
namespace {

using Table = std::array<CallDescription, protocol::system_call_counters>;

/// Failing here stops the compiler, and its message shows which row is at fault.
consteval void add_row(Table& table, size_t number, const CallDescription& row) {
  if (!table[number].name.empty()) invariant_broken("two rows have one number");
  if (!row.blocks && (row.find_if(is_mask) || row.find_if(is_timeout))) invariant_broken("only a wait has these");
  if (std::ranges::count_if(row.takes, is_path) > 2) invariant_broken("a call keeps at most two paths");
  for (size_t position = 0; position < row.takes.size(); ++position) {
    if (row.takes[position] == Argument::dir_fd && !is_path(row.takes[position + 1]))
      invariant_broken("a path must follow");
  }
  table[number] = row;
}

consteval Table make_table() {
  using enum Argument;
  using enum ResultKind;
  Table table{};
#define SYSTEM_CALL(number, call_name, ...) add_row(table, number, {.name = #call_name, __VA_ARGS__});
#include "engine/runtime/syscalls/table.def"
#undef SYSTEM_CALL
  return table;
}

constexpr Table table = make_table();
static_assert(table.back().name.empty());

/// The x32 interface has its own numbers for `mmap`, `clone` and all the rest, which would go round the runtime.
constexpr CallDescription x32_call{.handler = fail_with<ENOSYS>};

}  // namespace

std::string_view call_name(long number) {
  const std::string_view name = describe_call(number).name;
  return name.empty() ? "an unknown call" : name;
}

const CallDescription& describe_call(long number) {
  return number >= __X32_SYSCALL_BIT ? x32_call : table[std::min<uint64_t>(number, table.size() - 1)];
}

}  // namespace whittle::engine
