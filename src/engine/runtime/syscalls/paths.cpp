#include "engine/runtime/syscalls/paths.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>

#include "engine/runtime/schedule/virtual_ids.h"

namespace whittle::engine {
namespace {

constexpr std::string_view proc = "/proc/";

/// Whether some file of this name, in /proc or /sys, is one that the runtime answers for.
bool is_watched_name(std::string_view name) {
  static constexpr auto in_any_run =
      std::to_array<std::string_view>({"auxv", "cmdline", "environ", "exe", "limits", "maps", "mem"});
  static constexpr auto in_hermetic_run =
      std::to_array<std::string_view>({"children", "cpuinfo", "hostname", "online", "possible", "present", "self",
                                       "stat", "status", "thread-self", "uuid"});
  const auto is_among = [name](const auto& names) { return std::ranges::find(names, name) != names.end(); };
  return is_among(in_any_run) || (settings().hermetic && is_among(in_hermetic_run));
}

/// Where the part of the path starts that the runtime may have to change; `npos` where it has none.
size_t start_of_watched_part(std::string_view path) {
  if (settings().hermetic) {
    const std::string with_real_ids = with_ids(path, '/', real_id);
    if (with_real_ids != path) {
      const auto difference = static_cast<size_t>(std::ranges::mismatch(path, with_real_ids).in1 - path.begin());
      return path.substr(0, difference).rfind('/') + 1;
    }
  }
  const bool is_watched = is_watched_name(base_name(path)) || path.find("fdinfo/") != std::string_view::npos;
  return is_watched ? path.rfind('/') + 1 : std::string_view::npos;
}

bool is_plain_path_into_proc(std::string_view path) {
  return path.starts_with(proc) && path.find("//") == std::string_view::npos &&
         path.find("/.") == std::string_view::npos && path.find("/cwd/") == std::string_view::npos &&
         path.find("/root/") == std::string_view::npos && path.find("/fd/") == std::string_view::npos;
}

/// The kernel follows the way to the folder, so that links, dots and the current folder need no thought here.
std::string canonical_folder(int directory, const std::string& folder) {
  const long opened = kernel(SYS_openat, directory, text(folder, ".").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (failed(opened)) return {};
  std::string path = descriptor_path(opened);
  kernel(SYS_close, opened);
  return path;
}

/// Empty for a path that needs no attention. This runs for every path, and most are ruled out by their text alone.
SystemPath find_system_path(const Call& call, size_t position) {
  if (call.address(position) == Address::null) return {};
  const std::string given = read_program_text(call.address(position)).value_or("");
  const auto with_real_ids = [](std::string_view path) {
    return settings().hermetic ? with_ids(path, '/', real_id) : std::string(path);
  };
  if (is_plain_path_into_proc(given)) {
    const std::string whole = with_real_ids(given);
    return {whole, whole};
  }
  const size_t start = start_of_watched_part(given);
  if (start == std::string_view::npos) return {};

  const bool has_directory = position > 0 && call.description.takes[position - 1] == Argument::dir_fd;
  const std::string folder = given.substr(0, start);
  const std::string rest = with_real_ids(given.substr(start));
  std::string whole = text(canonical_folder(has_directory ? call.integer(position - 1) : AT_FDCWD, folder), "/", rest);
  if (!whole.starts_with(proc) && !whole.starts_with("/sys/")) return {};
  return {std::move(whole), folder + rest};
}

bool follows_last_link(const Call& call, size_t position) {
  if (call.description.takes[position] == Argument::link_path || (flags_of_open(call) & O_NOFOLLOW) != 0) return false;
  const std::optional<size_t> flags = call.description.find(Argument::at_flags);
  return !flags || (call.integer(*flags) & AT_SYMLINK_NOFOLLOW) == 0;
}

}  // namespace

void resolve_path(Call& call, size_t position, SystemPath& path) {
  path = find_system_path(call, position);
  if (path.whole.empty()) return;
  const bool means_executable = own_proc_file(call.thread, path.whole) == "exe" && follows_last_link(call, position);
  call[position] = as_word(means_executable ? call.process().identity.executable.c_str() : path.for_kernel.c_str());
}

int flags_of_open(const Call& call) {
  if (const auto flags = call.description.find(Argument::open_flags)) return call.integer(*flags);
  const auto how = call.description.find(Argument::open_how);
  return how ? read_program<int>(call.address(*how)).value_or(0) : 0;
}

std::string_view own_proc_file(const Thread& thread, std::string_view path) {
  if (!take_prefix(path, proc)) return {};
  if (!take_prefix(path, "self") && !take_prefix(path, "thread-self")) {
    if (!is_in_process(thread, static_cast<int>(take_number(path)))) return {};
  }
  if (take_prefix(path, "/task/")) take_number(path);
  return take_prefix(path, "/") ? path : std::string_view();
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
