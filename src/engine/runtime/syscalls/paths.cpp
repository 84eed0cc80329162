#include "engine/runtime/syscalls/paths.h"

#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/vfs.h>

#include <algorithm>

#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/syscalls/machine_figures.h"

namespace whittle::engine {
namespace {

constexpr std::string_view proc = "/proc/";
constexpr std::string_view processors = "/sys/devices/system/cpu/";

/// Whether some file of this name, in /proc or /sys, is one that the runtime answers for.
bool is_watched_name(std::string_view name) {
  static constexpr auto in_any_run =
      std::to_array<std::string_view>({"auxv", "cmdline", "environ", "exe", "limits", "maps", "mem"});
  static constexpr auto in_hermetic_run =
      std::to_array<std::string_view>({"children", "cpu.cfs_quota_us", "cpu.max", "cpuinfo", "hostname", "online",
                                       "possible", "present", "self", "stat", "status", "thread-self", "uuid"});
  const auto is_among = [name](const auto& names) { return std::ranges::find(names, name) != names.end(); };
  return is_among(in_any_run) || (settings().hermetic && is_among(in_hermetic_run)) ||
         (settings().takes_turns() && is_name_of_figures(name));
}

bool is_plain_path_into_proc(std::string_view path) {
  return path.starts_with(proc) && path.find("//") == std::string_view::npos &&
         path.find("/.") == std::string_view::npos && path.find("/cwd/") == std::string_view::npos &&
         path.find("/root/") == std::string_view::npos && path.find("/fd/") == std::string_view::npos;
}

/// Where one of a call's paths starts, and what it may pass through.
struct Lookup {
  Lookup() = default;
  Lookup(const Call& call, size_t position) {
    if (position > 0 && call.description.takes[position - 1] == Argument::dir_fd)
      directory = call.integer(position - 1);
    if (const auto how = call.description.find(Argument::open_how)) {
      restrictions = read_program<open_how>(call.address(*how)).value_or(open_how{}).resolve & ~RESOLVE_CACHED;
    }
  }

  /// The kernel follows the way to the folder, so that links, dots and the current folder need no thought here.
  [[nodiscard]] std::string canonical_folder(std::string_view folder) const {
    const std::string name = text(folder, ".");
    const open_how how{.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = restrictions};
    const long opened = restrictions == 0 ? kernel(SYS_openat, directory, name.c_str(), how.flags)
                                          : kernel(SYS_openat2, directory, name.c_str(), &how, sizeof how);
    if (failed(opened)) return {};
    std::string path = descriptor_path(opened);
    kernel(SYS_close, opened);
    return path;
  }

  int directory = AT_FDCWD;
  uint64_t restrictions = 0;  ///< Those of `openat2`.
};

/// A number is an ID only as a name in /proc. A path may go in there and out again, as /proc/ID/cwd/NUMBER does.
std::string with_real_ids_in_proc(const Lookup& lookup, std::string_view path) {
  if (!settings().hermetic || with_ids(path, '/', real_id) == path) return std::string(path);
  std::string result;
  while (!path.empty()) {
    const std::string_view step = path.substr(0, std::min(path.find('/'), path.size() - 1) + 1);
    const std::string real = with_ids(step, '/', real_id);
    const bool is_id = real != step && text(lookup.canonical_folder(result), "/").starts_with(proc);
    result += is_id ? real : step;
    path.remove_prefix(step.size());
  }
  return result;
}

/// Empty for a path that needs no attention. This runs for every path, and most are ruled out by their text alone.
SystemPath find_system_path(const Call& call, const Lookup& lookup, Address place) {
  if (place == Address::null) return {};
  const std::string given = read_program_text(place).value_or("");
  // A hermetic run has the files that describe the machine even where /sys is not mounted.
  const bool is_plain =
      is_plain_path_into_proc(given) || (given.starts_with(processors) && is_watched_name(base_name(given)));
  if (is_plain && (lookup.restrictions & (RESOLVE_IN_ROOT | RESOLVE_BENEATH)) == 0) {
    const std::string whole = settings().hermetic ? with_ids(given, '/', real_id) : given;
    return {whole, whole};
  }

  const std::string path = with_real_ids_in_proc(lookup, given);
  const std::string_view name = base_name(path);
  if (is_watched_name(name) || is_own_number(call.thread, name) || path.find("fdinfo/") != std::string::npos) {
    std::string whole = text(lookup.canonical_folder(path.substr(0, path.size() - name.size())), "/", name);
    if (whole.starts_with(proc) || whole.starts_with("/sys/")) return {std::move(whole), path};
  }
  return {.for_kernel = path != given ? path : std::string()};
}

bool follows_last_link(const Call& call, size_t position) {
  if (call.description.takes[position] == Argument::link_path) {
    const std::optional<size_t> flags = call.description.find(Argument::follow_flags);
    return flags && position == call.description.find_if(is_path) && (call.integer(*flags) & AT_SYMLINK_FOLLOW) != 0;
  }
  if ((flags_of_open(call) & O_NOFOLLOW) != 0) return false;
  const std::optional<size_t> flags = call.description.find(Argument::at_flags);
  return !flags || (call.integer(*flags) & AT_SYMLINK_NOFOLLOW) == 0;
}

}  // namespace

bool is_own_number(const Thread& thread, std::string_view name) {
  const uint64_t number = name.empty() ? UINT64_MAX : take_number(name);
  return name.empty() && number <= INT32_MAX && thread.files.own().contains(static_cast<int>(number));
}

void resolve_path(Call& call, size_t position, SystemPath& path) {
  const Lookup lookup(call, position);
  path = find_system_path(call, lookup, call.address(position));
  if (path.for_kernel.empty()) return;
  std::string_view file = own_proc_file(call.thread, path.whole);
  // Each of the restrictions makes the kernel refuse this link.
  if (file == "exe" && follows_last_link(call, position) && lookup.restrictions == 0) {
    call[position] = as_word(call.process().identity.executable.c_str());
    return;
  }
  if ((take_prefix(file, "fd/") || take_prefix(file, "fdinfo/")) && is_own_number(call.thread, file)) {
    path.for_kernel.replace(path.for_kernel.size() - file.size(), file.size(), text(closed_descriptor));
  }
  call[position] = as_word(path.for_kernel.c_str());
}

std::string socket_path_with_real_ids(std::string_view path) { return with_real_ids_in_proc(Lookup(), path); }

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

std::string path_within_proc(int descriptor) {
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
