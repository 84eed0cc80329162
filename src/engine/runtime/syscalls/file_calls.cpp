#include "engine/runtime/syscalls/file_calls.h"

#include <sys/stat.h>
#include <sys/vfs.h>
#include <utime.h>

#include "engine/runtime/schedule/file_times.h"
#include "engine/runtime/schedule/unrepeatable.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/syscalls/copied_files.h"
#include "engine/runtime/syscalls/machine_figures.h"
#include "engine/runtime/syscalls/paths.h"
#include "engine/runtime/syscalls/perf_maps.h"
#include "engine/runtime/syscalls/stream_calls.h"

namespace whittle::engine {
namespace {

size_t path_position(const Call& call) { return *call.description.find_if(is_path); }

/// Whether the call's path names the executable of some process of the run, which it could otherwise write to.
bool would_write_to_running_program(const Call& call) {
  const size_t position = path_position(call);
  const int directory = position > 0 ? call.integer(position - 1) : AT_FDCWD;
  const int flags = (flags_of_open(call) & O_NOFOLLOW) != 0 ? AT_SYMLINK_NOFOLLOW : 0;
  struct stat file{};
  if (failed(kernel(SYS_newfstatat, directory, call.address(position), &file, flags))) return false;
  return S_ISREG(file.st_mode) && RunningFile::is_running(file) &&
         kernel(SYS_faccessat, directory, call.address(position), W_OK) == 0;
}

bool writes_to_existing_file(int flags) {
  const bool needs_new_file = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
  return (flags & (O_WRONLY | O_RDWR | O_TRUNC)) != 0 && (flags & (O_PATH | O_DIRECTORY)) == 0 && !needs_new_file;
}

long read_made_up_link(Call& call, std::string_view target) {
  const size_t buffer = path_position(call) + 1;
  const int room = call.integer(buffer + 1);
  if (room <= 0) return -EINVAL;
  target = target.substr(0, room);
  const long error = write_program_bytes(call.address(buffer), target.data(), target.size());
  return error != 0 ? error : std::ssize(target);
}

/// Serves both `timespec` and `statx_timestamp`.
template <typename Time>
void show_virtual_time(Time& time) {
  const timespec shown = shown_file_time({time.tv_sec, time.tv_nsec});
  time.tv_sec = shown.tv_sec;
  time.tv_nsec = shown.tv_nsec;
}

/// Reading a file moves its time of access, on most systems once a day, so that one run would differ from the next.
/// Unless this run has changed the file, and so may have set that time, it shows the time of modification instead.
template <typename Time>
void show_virtual_times(Time& modified, Time& changed, Time& accessed) {
  const auto real_second_of_change = changed.tv_sec;
  show_virtual_time(modified);
  show_virtual_time(changed);
  if (changed.tv_sec == real_second_of_change) {
    accessed = modified;
  } else {
    show_virtual_time(accessed);
  }
}

bool describes_descriptor_itself(const Call& call) {
  if (!is_descriptor(call.description.takes[0])) return false;
  const std::optional<size_t> path = call.description.find_if(is_path);
  return !path || read_program<char>(call.address(*path)).value_or('\0') == '\0';
}

/// Makes one of the older calls as `utimensat`, since only that can store every time that the runtime may choose.
long set_times_precisely(Call& call, std::array<timespec, 2> times) {
  for (timespec& time : times) time = stored_file_time(call.thread, time);
  const size_t path = path_position(call);
  const int directory = path > 0 ? call.integer(0) : AT_FDCWD;
  return make_interruptible_call(call.thread, SYS_utimensat, {as_word(directory), call[path], as_word(times.data())});
}

}  // namespace

long open_file(Call& call) {
  if (const auto map = settings().script_functions ? open_perf_map(call) : std::nullopt) return *map;
  const int flags = flags_of_open(call);
  if (writes_to_existing_file(flags) && would_write_to_running_program(call)) return -ETXTBSY;
  const std::string& path = call.system_paths[0].whole;
  // Through this file the program can write to its code, whatever the protection.
  if (own_proc_file(call.thread, path) == "mem" && (flags & O_ACCMODE) != O_RDONLY) {
    LockedSpace()->memory.picture().distrust_code();
  }
  const std::optional<long> copy = open_copy(call, path);
  const long result = copy ? *copy : call.run();
  if (settings().takes_turns() && !failed(result) && has_changing_figures(path) && steadying_for(path) == nullptr) {
    note_unrepeatable(call.thread, text("opened ", with_ids(path, '/', virtual_id), ", whose figures change"));
  }
  return result;
}

long overwrite_file(Call& call) { return would_write_to_running_program(call) ? -ETXTBSY : call.run(); }

long read_link(Call& call) {
  // With an empty path, `readlinkat` reads the link that its descriptor stands for.
  const std::string path =
      describes_descriptor_itself(call) ? path_within_proc(call.integer(0)) : call.system_paths[0].whole;
  const ProcessIdentity& process = call.process().identity;
  if (own_proc_file(call.thread, path) == "exe") return read_made_up_link(call, process.executable);
  if (!settings().hermetic) return call.run();
  if (path == "/proc/self") return read_made_up_link(call, text(process.virtual_pid));
  if (path != "/proc/thread-self") return call.run();
  return read_made_up_link(call, text(process.virtual_pid, "/task/", call.thread.identity.virtual_tid));
}

long describe_file(Call& call) {
  if (describes_descriptor_itself(call) && call.is_standard_stream(0)) return describe_stream(call);
  const long result = call.run();
  if (result != 0) return result;
  if (const auto position = call.description.find(Argument::stat_out)) {
    edit_program<struct stat>(call.address(*position),
                              [](struct stat& file) { show_virtual_times(file.st_mtim, file.st_ctim, file.st_atim); });
  } else {
    edit_program<struct statx>(call.address(*call.description.find(Argument::statx_out)), [](struct statx& file) {
      show_virtual_time(file.stx_btime);
      show_virtual_times(file.stx_mtime, file.stx_ctime, file.stx_atime);
    });
  }
  return 0;
}

// How much is free changes whenever anything on the machine writes.
long describe_file_system(Call& call) {
  const long result = call.run();
  if (result != 0) return result;
  if (describes_descriptor_itself(call) && call.is_standard_stream(0)) return describe_system_of_stream(call);
  edit_program<struct statfs>(call.address(1), [](struct statfs& system) {
    system.f_bfree = system.f_blocks / 2;
    system.f_bavail = system.f_blocks / 2;
    system.f_ffree = system.f_files / 2;
  });
  return 0;
}

long set_file_seconds(Call& call) {
  const std::optional<utimbuf> times = read_program<utimbuf>(call.address(1));
  return times ? set_times_precisely(call, {{{times->actime, 0}, {times->modtime, 0}}}) : call.run();
}

long set_file_microseconds(Call& call) {
  const auto times = read_program<std::array<timeval, 2>>(call.address(path_position(call) + 1));
  const auto is_valid = [](const timeval& time) { return as_word(time.tv_usec) < 1'000'000; };
  if (!times || !std::ranges::all_of(*times, is_valid)) return call.run();
  const auto [read, written] = *times;
  return set_times_precisely(call, {{{read.tv_sec, read.tv_usec * 1000}, {written.tv_sec, written.tv_usec * 1000}}});
}

long set_file_times(Call& call) {
  auto times = read_program<std::array<timespec, 2>>(call.address(2));
  if (times) {
    for (timespec& time : *times) time = stored_file_time(call.thread, time);
    call[2] = as_word(times->data());
  }
  return call.run();
}

}  // namespace whittle::engine
