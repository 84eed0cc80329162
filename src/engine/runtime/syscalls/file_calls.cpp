#include "engine/runtime/syscalls/file_calls.h"

#include <sys/stat.h>

#include "engine/runtime/schedule/file_times.h"
#include "engine/runtime/syscalls/machine_calls.h"
#include "engine/runtime/syscalls/paths.h"
#include "engine/runtime/syscalls/proc_files.h"
#include "engine/runtime/syscalls/stream_calls.h"

namespace whittle::engine {
namespace {

size_t path_position(const Call& call) { return *call.description.find_if(is_path); }

int flags_of_open(const Call& call) {
  if (const auto flags = call.description.find(Argument::open_flags)) return call.integer(*flags);
  return read_program<int>(call.address(*call.description.find(Argument::open_how))).value_or(0);
}

/// Answers the call with a new file that holds `content`.
long open_made_up_file(Call& call, std::string_view content) {
  const long file = kernel(SYS_memfd_create, "proc", (flags_of_open(call) & O_CLOEXEC) != 0 ? MFD_CLOEXEC : 0);
  if (!failed(file)) kernel(SYS_pwrite64, file, content.data(), content.size(), 0);
  return file;
}

long open_with_virtual_ids(Call& call, std::string_view path) {
  const long file = call.run();
  if (failed(file)) return file;
  const std::string content = read_to_end(file);
  kernel(SYS_close, file);
  return open_made_up_file(call,
                           path.ends_with("stat") ? stat_with_virtual_ids(content) : status_with_virtual_ids(content));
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

bool describes_descriptor_itself(const Call& call) {
  if (!is_descriptor(call.description.takes[0])) return false;
  const std::optional<size_t> path = call.description.find_if(is_path);
  return !path || read_program<char>(call.address(*path)).value_or('\0') == '\0';
}

}  // namespace

long open_file(Call& call) {
  const std::string& proc_path = call.proc_paths[0];
  if (settings().hermetic) {
    const std::string path = read_program_text(call.address(path_position(call))).value_or("");
    if (const auto content = machine_file_content(call.thread, path)) return open_made_up_file(call, *content);
    if (describes_process(proc_path)) return open_with_virtual_ids(call, proc_path);
  }
  const std::string_view name = own_proc_file(call.thread, proc_path);
  if (name.empty()) return call.run();
  // Through this file the program can write to its code, whatever the protection.
  if (name == "mem" && (flags_of_open(call) & O_ACCMODE) != O_RDONLY) LockedSpace()->memory.picture().distrust_code();
  const std::optional<std::string> content = own_proc_file_content(name);
  return content ? open_made_up_file(call, *content) : call.run();
}

long read_link(Call& call) {
  const std::string& path = call.proc_paths[0];
  const ProcessIdentity& process = call.process().identity;
  if (own_proc_file(call.thread, path) == "exe") return read_made_up_link(call, process.executable);
  if (settings().hermetic && path == "/proc/self") return read_made_up_link(call, text(process.virtual_pid));
  return call.run();
}

long describe_file(Call& call) {
  if (describes_descriptor_itself(call) && call.is_standard_stream(0)) return describe_stream(call);
  const long result = call.run();
  if (result != 0) return result;
  if (const auto position = call.description.find(Argument::stat_out)) {
    edit_program<struct stat>(call.address(*position), [](struct stat& file) {
      for (timespec* time : {&file.st_mtim, &file.st_ctim, &file.st_atim}) show_virtual_time(*time);
    });
  } else {
    edit_program<struct statx>(call.address(*call.description.find(Argument::statx_out)), [](struct statx& file) {
      for (auto* time : {&file.stx_btime, &file.stx_mtime, &file.stx_ctime, &file.stx_atime}) show_virtual_time(*time);
    });
  }
  return 0;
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
