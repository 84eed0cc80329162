#include "stopwatch/process_tree.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <sstream>
#include <vector>

#include "stopwatch/core_affinity.h"

namespace whittle::stopwatch {
namespace {

/// A process may end at any moment, so a folder that vanishes is no error.
std::vector<Path> entries_of_folder(const Path& folder) {
  std::vector<Path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

Path main_thread_folder(pid_t process) { return fmt::format("/proc/{0}/task/{0}", process); }

std::vector<pid_t> children_of_thread(const Path& thread_folder) {
  std::istringstream list(try_read_file(thread_folder / "children").value_or(""));
  std::vector<pid_t> children;
  for (pid_t child = 0; list >> child;) children.push_back(child);
  return children;
}

struct ThreadStatus {
  char state = 'X';  ///< As in proc(5), where X is dead.
  uint64_t ignored_signals = 0;
};

ThreadStatus status_of_thread(const Path& thread_folder) {
  constexpr int fields_between_state_and_ignored_signals = 29;
  const std::string text = try_read_file(thread_folder / "stat").value_or("");
  // The program's name comes before the state, and may hold spaces and brackets.
  std::istringstream fields(text.substr(text.rfind(')') + 1));
  ThreadStatus status;
  fields >> status.state;
  std::string skipped;
  for (int field = 0; field < fields_between_state_and_ignored_signals; ++field) fields >> skipped;
  fields >> status.ignored_signals;
  return status;
}

void add_process(pid_t process, int core, TreeSnapshot& snapshot) {
  snapshot.files_open_for_writing.merge(files_open_for_writing(process));
  for (const Path& thread_folder : entries_of_folder(fmt::format("/proc/{}/task", process))) {
    // Children come first: one that ends meanwhile wakes its parent, so that a busy tree is not taken for an idle one.
    const std::vector<pid_t> children = children_of_thread(thread_folder);
    for (const pid_t child : children) add_process(child, core, snapshot);

    const ThreadStatus status = status_of_thread(thread_folder);
    if (status.state == 'X' || status.state == 'Z') continue;
    ++snapshot.live_threads;
    if (status.state == 'R') ++snapshot.runnable_threads;
    const bool ignores_children = ((status.ignored_signals >> (SIGCHLD - 1)) & 1) != 0;
    snapshot.discards_children |= ignores_children && !children.empty();
    snapshot.may_leave_core |= may_leave_core(std::stoi(thread_folder.filename()), core);
  }
}

}  // namespace

bool can_see_descendants() { return try_read_file(main_thread_folder(getpid()) / "children").has_value(); }

TreeSnapshot snapshot_descendants(pid_t ancestor, int core) {
  TreeSnapshot snapshot;
  for (const pid_t child : children_of_thread(main_thread_folder(ancestor))) add_process(child, core, snapshot);
  return snapshot;
}

std::set<Path> files_open_for_writing(pid_t process) {
  std::set<Path> files;
  for (const Path& link : entries_of_folder(fmt::format("/proc/{}/fd", process))) {
    // The link's own permissions tell how the file was opened.
    struct stat status = {};
    if (lstat(link.c_str(), &status) != 0 || (status.st_mode & S_IWUSR) == 0) continue;
    if (stat(link.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink == 0) continue;
    std::error_code error;
    if (Path file = std::filesystem::read_symlink(link, error); !error) files.insert(std::move(file));
  }
  return files;
}

}  // namespace whittle::stopwatch
