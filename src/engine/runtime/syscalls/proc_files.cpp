#include "engine/runtime/syscalls/proc_files.h"

#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/syscalls/paths.h"

namespace whittle::engine {
namespace {

std::string memory_between(Address begin, Address end) { return {pointer_to<const char>(begin), end - begin}; }

/// `rest` is what follows the range in the kernel's line: protection, offset, device, inode and name.
std::string maps_line(Address begin, Address end, std::string_view rest) {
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
  if (begin == layout::heap) name = "[heap]";
  if (begin == layout::vdso) name = "[vdso]";
  if (!name.empty()) line.resize(std::max(line.size(), name_column), ' ');
  return text(line, name, "\n");
}

std::string programs_maps(Memory& memory) {
  const long file = kernel(SYS_open, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
  const std::string all = read_to_end(file);
  kernel(SYS_close, file);
  std::string kept;
  for (std::string_view rest = all; !rest.empty();) {
    std::string_view line = take_line(rest);
    const Address begin{take_number(line, 16)};
    take_prefix(line, "-");
    const Address end{take_number(line, 16)};
    if (memory.find(begin) != nullptr) kept += maps_line(begin, end, line);
  }
  return kept;
}

}  // namespace

std::optional<std::string> own_proc_file_content(std::string_view name) {
  const LockedSpace space;
  if (name == "maps") return programs_maps(space->memory);
  const StartData& start = space->start_data;
  if (start.is_known_to_kernel) return std::nullopt;
  if (name == "cmdline") return memory_between(start.arguments, start.environment);
  if (name == "environ") return memory_between(start.environment, start.end);
  if (name != "auxv") return std::nullopt;
  const std::span words(start.auxiliary_vector);
  return std::string(reinterpret_cast<const char*>(words.data()), words.size_bytes());
}

// The line is "PID (name) state parent group session ...", and the name may hold anything.
std::string stat_with_virtual_ids(std::string_view line) {
  const size_t name_end = std::min(line.rfind(')'), line.size());
  return with_ids(line.substr(0, name_end), ' ', virtual_id, 1) + with_ids(line.substr(name_end), ' ', virtual_id, 5);
}

std::string status_with_virtual_ids(std::string_view lines) {
  std::string result;
  while (!lines.empty()) {
    const std::string_view line = take_line(lines);
    const std::string_view key = line.substr(0, line.find(':'));
    const bool holds_ids = key.ends_with("Pid") || key == "Tgid" || key.starts_with("NS");
    result += text(holds_ids ? with_ids(line, '\t', virtual_id) : line, "\n");
  }
  return result;
}

}  // namespace whittle::engine
