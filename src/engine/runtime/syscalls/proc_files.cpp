#include "engine/runtime/syscalls/proc_files.h"

#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/syscalls/machine_figures.h"
#include "engine/runtime/syscalls/paths.h"

namespace whittle::engine {
namespace {

std::string memory_between(Address begin, Address end) { return {pointer_to<const char>(begin), end - begin}; }

/// `rest` is what follows the range in the kernel's line: protection, offset, device, inode and name.
std::string maps_line(const Memory& memory, Address begin, Address end, std::string_view rest) {
  constexpr size_t name_column = 73;
  constexpr size_t offset_at = std::string_view(" rwxp ").size();
  const size_t device_at = rest.find(' ', offset_at);
  const size_t inode_end = rest.find(' ', rest.find(' ', device_at + 1) + 1);
  std::string_view name = rest.substr(std::min(rest.size(), rest.find_first_not_of(' ', inode_end)));
  std::string line = text(Hex{value(begin), 8}, "-", Hex{value(end), 8});
  // A program spends more on parsing longer numbers, and a file's device and inode differ between machines.
  line += settings().hermetic && name.starts_with('/') ? text(rest.substr(0, device_at), " 00:01 1")
                                                       : rest.substr(0, inode_end);
  line += ' ';
  if (end == layout::stack_top) name = "[stack]";
  if (begin == memory.heap_start()) name = "[heap]";
  if (begin == layout::vdso) name = "[vdso]";
  if (!name.empty()) line.resize(std::max(line.size(), name_column), ' ');
  return text(line, name, "\n");
}

std::string programs_maps(const Thread& /*thread*/, std::string_view all) {
  const LockedSpace space;
  std::string kept;
  for (std::string_view rest = all; !rest.empty();) {
    std::string_view line = take_line(rest);
    const Address begin{take_number(line, 16)};
    take_prefix(line, "-");
    const Address end{take_number(line, 16)};
    if (space->memory.find(begin) != nullptr) kept += maps_line(space->memory, begin, end, line);
  }
  return kept;
}

std::string programs_arguments(const Thread& /*thread*/, std::string_view /*content*/) {
  const LockedSpace space;
  return memory_between(space->start_data.arguments, space->start_data.environment);
}

std::string programs_environment(const Thread& /*thread*/, std::string_view /*content*/) {
  const LockedSpace space;
  return memory_between(space->start_data.environment, space->start_data.end);
}

std::string programs_auxiliary_vector(const Thread& /*thread*/, std::string_view /*content*/) {
  const LockedSpace space;
  const std::span words(space->start_data.auxiliary_vector);
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

// After a heading there is a line for each resource, in the order of their numbers.
std::string programs_limits(const Thread& thread, std::string_view lines) {
  constexpr size_t name_width = 26;
  constexpr size_t value_width = 21;
  const auto column = [](rlim_t limit) {
    std::string cell = limit == RLIM_INFINITY ? "unlimited" : text(limit);
    cell.resize(value_width, ' ');
    return cell;
  };
  const LockedSpace space;
  std::string result = text(take_line(lines), "\n");
  for (int resource = 0; !lines.empty(); ++resource) {
    std::string line(take_line(lines));
    if (const auto limit = ProcessLimits::covers(resource) ? thread.process().limits[resource] : std::nullopt) {
      line.replace(name_width, 2 * value_width, column(limit->rlim_cur) + column(limit->rlim_max));
    }
    result += text(line, "\n");
  }
  return result;
}

/// Where the uptime is virtual, so must a task's age be. `figures` are the words of its `stat` from the ninth on.
std::string with_virtual_start(std::string_view figures, int id) {
  constexpr int words_before = 13;
  constexpr int64_t nanoseconds_per_tick = 10'000'000;
  size_t begin = 0;
  for (int word = 0; word < words_before; ++word) begin = figures.find(' ', begin) + 1;
  const int64_t start = is_hosted_id(id) ? clock_origin(CLOCK_BOOTTIME) + task_of(id).started_at : 0;
  return text(figures.substr(0, begin), start / nanoseconds_per_tick,
              figures.substr(std::min(figures.find(' ', begin), figures.size())));
}

// The line is "PID (name) state parent group session terminal group-in-front ...", and the name may hold anything.
std::string stat_with_virtual_ids(const Thread& /*thread*/, std::string_view line) {
  const size_t name_end = std::min(line.rfind(')'), line.size());
  std::string_view start = line;
  const int id = virtual_id(static_cast<int>(take_number(start)));
  std::string result = with_ids(line.substr(0, name_end), ' ', virtual_id, 1);
  line.remove_prefix(name_end);
  int (*const unchanged)(int) = [](int number) { return number; };
  for (const auto change :
       {unchanged, unchanged, virtual_id, virtual_group_id, virtual_session_id, unchanged, virtual_group_id}) {
    const std::string_view word = line.substr(0, line.find(' ') + 1);
    result += with_ids(word, ' ', change);
    line.remove_prefix(word.size());
  }
  return text(result, settings().takes_turns() ? with_virtual_start(line, id) : line);
}

std::string fields_with_virtual_ids(const Thread& /*thread*/, std::string_view lines) {
  std::string result;
  while (!lines.empty()) {
    const std::string_view line = take_line(lines);
    const std::string_view key = line.substr(0, line.find(':'));
    const bool holds_ids = key.ends_with("Pid") || key == "Tgid" || key.starts_with("NS");
    const auto change = key == "NSpgid" ? virtual_group_id : key == "NSsid" ? virtual_session_id : virtual_id;
    result += text(holds_ids ? with_ids(line, '\t', change) : line, "\n");
  }
  return result;
}

std::string list_with_virtual_ids(const Thread& /*thread*/, std::string_view words) {
  return with_ids(words, ' ', virtual_id);
}

}  // namespace

Rewrite rewrite_for(const Thread& thread, std::string_view path) {
  if (const Rewrite steadying = settings().takes_turns() ? steadying_for(path) : nullptr) return steadying;
  if (settings().hermetic && path.starts_with("/proc/") && path != "/proc/stat") {
    const std::string_view name = base_name(path);
    if (name == "stat") return stat_with_virtual_ids;
    const bool describes_descriptor = !name.empty() && name[0] != '.' && path.ends_with(text("/fdinfo/", name));
    if (name == "status" || describes_descriptor) return fields_with_virtual_ids;
    if (name == "children") return list_with_virtual_ids;
  }
  const std::string_view name = own_proc_file(thread, path);
  if (name == "maps") return programs_maps;
  if (name == "limits") return programs_limits;
  if (name.empty() || LockedSpace()->start_data.is_known_to_kernel) return nullptr;
  if (name == "cmdline") return programs_arguments;
  if (name == "environ") return programs_environment;
  return name == "auxv" ? programs_auxiliary_vector : nullptr;
}

}  // namespace whittle::engine
