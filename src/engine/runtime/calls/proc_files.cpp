#include "engine/runtime/calls/proc_files.h"

#include <linux/magic.h>
#include <sys/prctl.h>
#include <sys/vfs.h>

#include "engine/runtime/counting/arena.h"
#include "engine/runtime/hermetic/process_ids.h"
#include "engine/runtime/memory/address_space.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/text.h"

namespace whittle::engine {
namespace {

StartData start_data;
bool kernel_shows_start_data = false;

bool take_prefix(std::string_view& path, std::string_view prefix) {
  if (!path.starts_with(prefix)) return false;
  path.remove_prefix(prefix.size());
  return true;
}

/// What follows /proc/self/ or its like; empty for any other path.
std::string_view own_file(const Thread& thread, std::string_view path) {
  if (!take_prefix(path, "/proc/")) return {};
  const bool own = take_prefix(path, "self") || take_prefix(path, "thread-self") ||
                   real_id(static_cast<int>(take_number(path))) == thread.process->pid;
  if (!own) return {};
  if (take_prefix(path, "/task/")) take_number(path);
  return take_prefix(path, "/") ? path : std::string_view();
}

int open_flags(Call& call) {
  if (call.number == SYS_openat2) return read_program<int>(call[2]).value_or(0);
  return call.integer(call.number == SYS_open ? 1 : 2);
}

std::string memory_between(Address begin, Address end) { return {reinterpret_cast<const char*>(begin), end - begin}; }

/// `rest` is what follows the range: protection, offset, device, inode and name.
std::string maps_line(Address begin, Address end, std::string_view rest) {
  constexpr size_t name_column = 73;
  const size_t device_at = rest.find(' ', 6);
  const size_t inode_end = rest.find(' ', rest.find(' ', device_at + 1) + 1);
  std::string_view name = rest.substr(std::min(rest.size(), rest.find_first_not_of(' ', inode_end)));
  std::string line = text(Hex{begin, 8}, "-", Hex{end, 8});
  // Parsing costs more for longer numbers, and these differ between machines.
  line += arena::settings().hermetic && name.starts_with('/') ? text(rest.substr(0, device_at), " 00:01 1")
                                                              : rest.substr(0, inode_end);
  line += ' ';
  if (end == layout::stack_top) name = "[stack]";
  if (begin == layout::heap) name = "[heap]";
  if (begin == layout::vdso) name = "[vdso]";
  if (!name.empty()) line.resize(std::max(line.size(), name_column), ' ');
  return text(line, name, "\n");
}

std::string program_maps() {
  const long file = kernel(SYS_open, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
  const Holding holding(space_lock);
  const std::string all = read_to_end(file);
  kernel(SYS_close, file);
  std::string kept;
  for (std::string_view rest = all; !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    const Address begin = take_number(line, 16);
    line.remove_prefix(1);
    const Address end = take_number(line, 16);
    if (address_space.find(begin) != nullptr) kept += maps_line(begin, end, line);
  }
  return kept;
}

Answer open_own_file(Call& call, std::string_view name) {
  if (name == "maps") return open_made_up_file(call, program_maps());
  if (name == "mem" && (open_flags(call) & O_ACCMODE) != O_RDONLY) {
    const Holding holding(space_lock);
    address_space.distrust_code();
  }
  if (kernel_shows_start_data) return std::nullopt;
  if (name == "cmdline") return open_made_up_file(call, memory_between(start_data.arguments, start_data.environment));
  if (name == "environ") return open_made_up_file(call, memory_between(start_data.environment, start_data.end));
  if (name != "auxv") return std::nullopt;
  const std::span words(start_data.auxiliary_vector);
  return open_made_up_file(call, {reinterpret_cast<const char*>(words.data()), words.size_bytes()});
}

bool follows_links(Call& call) {
  if (call.number == SYS_newfstatat) return (call[3] & AT_SYMLINK_NOFOLLOW) == 0;
  if (call.number == SYS_statx) return (call[2] & AT_SYMLINK_NOFOLLOW) == 0;
  return call.number != SYS_lstat;
}

}  // namespace

std::optional<size_t> path_argument(const Call& call) {
  switch (call.number) {
    case SYS_open:
    case SYS_stat:
    case SYS_lstat:
    case SYS_access:
    case SYS_chdir:
    case SYS_readlink:
      return 0;
    case SYS_openat:
    case SYS_openat2:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_faccessat:
    case SYS_faccessat2:
    case SYS_readlinkat:
      return 1;
    default:
      return std::nullopt;
  }
}

bool opens_file(const Call& call) {
  return call.number == SYS_open || call.number == SYS_openat || call.number == SYS_openat2;
}

bool reads_link(const Call& call) { return call.number == SYS_readlink || call.number == SYS_readlinkat; }

bool names_own_executable(const Thread& thread, std::string_view path) { return own_file(thread, path) == "exe"; }

long open_made_up_file(Call& call, std::string_view content) {
  const long file = kernel(SYS_memfd_create, "proc", (open_flags(call) & O_CLOEXEC) != 0 ? MFD_CLOEXEC : 0);
  if (!failed(file)) kernel(SYS_pwrite64, file, content.data(), content.size(), 0);
  return file;
}

long read_made_up_link(Call& call, std::string_view target) {
  const size_t buffer = call.number == SYS_readlink ? 1 : 2;
  if (call.integer(buffer + 1) <= 0) return -EINVAL;
  target = target.substr(0, call.integer(buffer + 1));
  return write_program(call[buffer], target.data(), target.size()) ? std::ssize(target) : -EFAULT;
}

std::string proc_directory_path(int descriptor) {
  struct statfs system{};
  kernel(SYS_fstatfs, descriptor, &system);
  return system.f_type == PROC_SUPER_MAGIC ? descriptor_path(descriptor) : std::string();
}

void show_start_data(StartData data, Address stack_pointer) {
  start_data = std::move(data);
  const std::span words(start_data.auxiliary_vector);
  const prctl_mm_map map{.start_code = layout::near_begin,
                         .end_code = RUNTIME_BEGIN,
                         .start_data = layout::heap,
                         .end_data = layout::heap,
                         .start_brk = layout::heap,
                         .brk = layout::heap,
                         .start_stack = stack_pointer,
                         .arg_start = start_data.arguments,
                         .arg_end = start_data.environment,
                         .env_start = start_data.environment,
                         .env_end = start_data.end,
                         .auxv = reinterpret_cast<__u64*>(words.data()),
                         .auxv_size = static_cast<uint32_t>(words.size_bytes()),
                         .exe_fd = UINT32_MAX};
  kernel_shows_start_data = kernel(SYS_prctl, PR_SET_MM, PR_SET_MM_MAP, &map, sizeof map, 0) == 0;
}

Answer proc_file_call(Call& call) {
  const std::optional<size_t> position = path_argument(call);
  if (!position || read_program<std::array<char, 6>>(call[*position]) != std::array{'/', 'p', 'r', 'o', 'c', '/'})
    return std::nullopt;
  const std::string path = read_program_text(call[*position]).value_or("");
  const std::string_view name = own_file(call.thread, path);
  if (name != "exe") return opens_file(call) ? open_own_file(call, name) : std::nullopt;

  const std::string& executable = call.process().executable;
  if (reads_link(call)) return read_made_up_link(call, executable);
  if (follows_links(call)) call[*position] = as_word(executable.c_str());
  return call.run();
}

}  // namespace whittle::engine
