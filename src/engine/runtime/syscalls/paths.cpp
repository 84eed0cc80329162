#include "engine/runtime/syscalls/paths.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "engine/runtime/schedule/virtual_ids.h"

namespace whittle::engine {
namespace {

constexpr std::string_view proc = "/proc/";

/// The whole path, if it leads into /proc; else empty. This runs for every path, and most are ruled out at a glance.
std::string path_into_proc(const Call& call, size_t position) {
  const auto start = read_program<std::array<char, proc.size()>>(call.address(position));
  if (start && std::string_view(start->data(), start->size()) == proc) {
    return read_program_text(call.address(position)).value_or("");
  }

  // Under a descriptor of /proc, only IDs can go wrong.
  const bool has_directory = position > 0 && call.description.takes[position - 1] == Argument::dir_fd;
  if (!settings().hermetic || !has_directory || call.integer(position - 1) == AT_FDCWD) return {};
  const std::string path = read_program_text(call.address(position)).value_or("");
  if (path.starts_with('/') || (!describes_process(path) && with_ids(path, '/', real_id) == path)) return {};
  const std::string directory = proc_directory_path(call.integer(position - 1));
  return text(directory, "/").starts_with(proc) ? text(directory, "/", path) : std::string();
}

bool follows_last_link(const Call& call, size_t position) {
  if (call.description.takes[position] == Argument::link_path) return false;
  const std::optional<size_t> flags = call.description.find(Argument::at_flags);
  return !flags || (call.integer(*flags) & AT_SYMLINK_NOFOLLOW) == 0;
}

}  // namespace

void resolve_path(Call& call, size_t position, std::string& proc_path) {
  proc_path = path_into_proc(call, position);
  if (proc_path.empty()) return;
  if (settings().hermetic) proc_path = with_ids(proc_path, '/', real_id);
  const bool means_executable = own_proc_file(call.thread, proc_path) == "exe" && follows_last_link(call, position);
  call[position] = as_word(means_executable ? call.process().identity.executable.c_str() : proc_path.c_str());
}

std::string_view own_proc_file(const Thread& thread, std::string_view path) {
  if (!take_prefix(path, proc)) return {};
  const bool is_own = take_prefix(path, "self") || take_prefix(path, "thread-self") ||
                      std::cmp_equal(take_number(path), thread.process().identity.pid);
  if (!is_own) return {};
  if (take_prefix(path, "/task/")) take_number(path);
  return take_prefix(path, "/") ? path : std::string_view();
}

bool describes_process(std::string_view path) {
  return (base_name(path) == "stat" || base_name(path) == "status") && path != "/proc/stat";
}

std::string proc_directory_path(int descriptor) {
  struct statfs system{};
  kernel(SYS_fstatfs, descriptor, &system);
  return system.f_type == PROC_SUPER_MAGIC ? descriptor_path(descriptor) : std::string();
}

std::string with_ids(std::string_view words, char separator, int (*change)(int), size_t most) {
  std::string result;
  for (; !words.empty() && most > 0; --most) {
    const std::string_view word = words.substr(0, words.find(separator));
    std::string_view rest = word;
    const auto id = static_cast<int>(take_number(rest));
    const bool is_number = rest.empty();
    result += is_number && change(id) != id ? text(change(id)) : std::string(word);
    result += words.substr(word.size(), 1);
    words.remove_prefix(std::min(words.size(), word.size() + 1));
  }
  return text(result, words);
}

}  // namespace whittle::engine
