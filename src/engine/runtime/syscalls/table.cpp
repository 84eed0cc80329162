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

constexpr std::array handler_members = {&CallDescription::handler, &CallDescription::hermetic,
                                        &CallDescription::in_turns, &CallDescription::attempt};

/// A description without pointers. Each page that has one must be copied and relocated at every exec.
struct PackedRow {
  CallDescription rest;
  std::array<char, 27> name{};
  uint8_t name_length = 0;
  std::array<uint16_t, handler_members.size()> handlers{};  ///< Places in the table's list.
};

struct Table {
  std::array<PackedRow, protocol::system_call_counters> rows{};
  std::array<Handler, 512> handlers{};  ///< The first is null.
  uint16_t last_handler = 0;
};

consteval PackedRow pack(Table& table, const CallDescription& row) {
  PackedRow packed{.rest = row, .name_length = static_cast<uint8_t>(row.name.size())};
  std::ranges::copy(row.name, packed.name.begin());
  packed.rest.name = {};
  for (size_t role = 0; role < handler_members.size(); ++role) {
    const Handler handler = std::exchange(packed.rest.*handler_members[role], nullptr);
    if (handler == nullptr) continue;
    packed.handlers[role] = ++table.last_handler;
    table.handlers[table.last_handler] = handler;
  }
  return packed;
}

/// Failing here stops the compiler, and its message shows which row is at fault.
consteval void add_row(Table& table, size_t number, const CallDescription& row) {
  if (table.rows[number].name_length != 0) invariant_broken("two rows have one number");
  if (!row.blocks && (row.find_if(is_mask) || row.find_if(is_timeout))) invariant_broken("only a wait has these");
  if (std::ranges::count_if(row.takes, is_path) > 2) invariant_broken("a call keeps at most two paths");
  for (size_t position = 0; position < row.takes.size(); ++position) {
    if (row.takes[position] == Argument::dir_fd && !is_path(row.takes[position + 1]))
      invariant_broken("a path must follow");
  }
  table.rows[number] = pack(table, row);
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

constexpr auto rows = make_table().rows;
constexpr auto handlers = make_table().handlers;
static_assert(rows.back().name_length == 0);

/// The x32 interface has its own numbers for `mmap`, `clone` and all the rest, which would go round the runtime.
constexpr CallDescription x32_call{.handler = fail_with<ENOSYS>};

}  // namespace

std::string_view call_name(long number) {
  const std::string_view name = describe_call(number).name;
  return name.empty() ? "an unknown call" : name;
}

CallDescription describe_call(long number) {
  if (number >= __X32_SYSCALL_BIT) return x32_call;
  const PackedRow& row = rows[std::min<uint64_t>(number, rows.size() - 1)];
  CallDescription description = row.rest;
  description.name = {row.name.data(), row.name_length};
  for (size_t role = 0; role < handler_members.size(); ++role) {
    description.*handler_members[role] = handlers[row.handlers[role]];
  }
  return description;
}

}  // namespace whittle::engine
