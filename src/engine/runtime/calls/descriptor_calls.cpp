// Keeps the runtime's two descriptors open and out of sight, whatever the program closes or lists.

#include <algorithm>

#include "engine/runtime/calls/directory_entry.h"
#include "engine/runtime/calls/proc_files.h"
#include "engine/runtime/calls/system_call.h"
#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

void move_aside(Process& process, int number) {
  const Holding holding(space_lock);
  int& own = process.own_descriptors.arena == number ? process.own_descriptors.arena : process.own_descriptors.runtime;
  for (int lowest = number + 1;; lowest = lowest * 7 / 8) {
    const long moved = kernel(SYS_fcntl, number, F_DUPFD, lowest);
    if (!failed(moved)) {
      own = static_cast<int>(moved);
      kernel(SYS_close, number);
      return;
    }
    if (lowest == 0) refuse("the program uses every descriptor, and the engine needs two; raise `ulimit -n`");
  }
}

long close_around_own(Call& call) {
  const OwnDescriptors& own = call.process().own_descriptors;
  auto first = static_cast<uint32_t>(call[0]);
  const auto last = static_cast<uint32_t>(call[1]);
  if (first > last) return -EINVAL;
  const auto [lower, upper] =
      std::minmax<uint32_t>({static_cast<uint32_t>(own.arena), static_cast<uint32_t>(own.runtime)});
  for (const uint32_t kept : {lower, upper}) {
    if (kept < first || kept > last) continue;
    const long result = kept > first ? kernel(SYS_close_range, first, kept - 1, call[2]) : 0;
    if (failed(result)) return result;
    first = kept + 1;
  }
  return first <= last ? kernel(SYS_close_range, first, last, call[2]) : 0;
}

bool lists_descriptors(int directory) {
  const std::string path = proc_directory_path(directory);
  return path.ends_with("/fd") || path.ends_with("/fdinfo");
}

long list_without_own(Call& call) {
  for (;;) {
    long size = call.run();
    if (size <= 0) return size;
    char* const begin = reinterpret_cast<char*>(call[1]);
    for (long offset = 0; offset < size;) {
      const DirectoryEntry entry{begin + offset};
      std::string_view name = entry.name();
      const uint64_t number = take_number(name);
      const uint16_t entry_size = entry.size();
      if (name.empty() && call.process().own_descriptors.contains(number) && lists_descriptors(call.integer(0))) {
        size -= entry_size;
        std::memmove(entry.bytes, entry.bytes + entry_size, size - offset);
      } else {
        offset += entry_size;
      }
    }
    if (size != 0) return size;
  }
}

}  // namespace

Answer descriptor_call(Call& call) {
  const OwnDescriptors& own = call.process().own_descriptors;
  switch (call.number) {
    case SYS_dup2:
    case SYS_dup3:
      if (own.contains(call[1])) move_aside(call.process(), call.integer(1));
      [[fallthrough]];
    case SYS_close:
    case SYS_dup:
    case SYS_fcntl:
    case SYS_ioctl:
    case SYS_fstat:
    case SYS_lseek:
    case SYS_read:
    case SYS_write:
    case SYS_ftruncate:
      return own.contains(call[0]) ? Answer(-EBADF) : std::nullopt;
    case SYS_newfstatat:
    case SYS_statx:
      if (own.contains(call[0])) call[0] = -1;
      return std::nullopt;
    case SYS_close_range:
      return close_around_own(call);
    case SYS_getdents64:
      return list_without_own(call);
    default:
      return std::nullopt;
  }
}

}  // namespace whittle::engine
