#include "project/config/state.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;

/// Named ORDER-COMMAND.whittle. There is no index file, so concurrent runs need no lock.
struct StoredRun {
  uint64_t order = 0;
  std::string command;
  Path path;
};

std::string command_hash(const std::vector<std::string>& command) {
  return content_hash(shell_quoted(command)).substr(0, 12);
}

std::vector<StoredRun> newest_first(const Path& folder) {
  std::vector<StoredRun> runs;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const std::string stem = entry.path().stem();
    uint64_t order = 0;
    const char* rest = std::from_chars(stem.data(), stem.data() + stem.size(), order).ptr;
    if (order != 0 && *rest == '-' && entry.path().extension() == ".whittle") runs.push_back({order, rest + 1, entry});
  }
  std::ranges::sort(runs, std::greater(), &StoredRun::order);
  return runs;
}

std::vector<StoredRun> at_least_one(const Path& folder) {
  std::vector<StoredRun> runs = newest_first(folder);
  if (runs.empty()) throw bad_input("nothing was measured here yet; name a profile, or `whittle run -- COMMAND` first");
  return runs;
}

/// Root may write anywhere, so its access says nothing about /proc, or a folder that was meant to stay as it is.
bool is_writable(const Path& folder) {
  struct stat status{};
  return access(folder.c_str(), W_OK) == 0 && stat(folder.c_str(), &status) == 0 && (status.st_mode & 0222) != 0;
}

void make_folder(const Path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) return;
  throw bad_input("cannot create {}: {}; work in a folder that you can write to, or name an output with -o",
                  folder.string(), error.message());
}

}  // namespace

Path state_directory() {
  std::error_code error;
  const Path here = fs::current_path(error);
  for (Path folder = here; folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / "whittle.toml", error)) return folder / ".whittle";
  }
  const std::optional<Path> cache = cache_directory();
  const bool read_only = !is_writable(here) && !fs::exists(here / ".whittle", error);
  return read_only && cache ? *cache / "state" : here / ".whittle";
}

void create_state_directory(const Path& state) {
  if (std::error_code error; fs::exists(state / ".gitignore", error)) return;
  make_folder(state);
  write_file_atomically(state / ".gitignore", "*\n");
}

void RecentRuns::prepare() const {
  create_state_directory(folder_.parent_path());
  make_folder(folder_);
  check_writable(folder_ / "next.whittle");
}

void RecentRuns::add(const Profile& profile, std::string_view encoded) const {
  create_state_directory(folder_.parent_path());
  make_folder(folder_);
  const std::vector<StoredRun> earlier = newest_first(folder_);
  const uint64_t now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  const uint64_t order = earlier.empty() ? now : std::max(now, earlier.front().order + 1);  // Clocks go back.
  const std::string command = command_hash(profile.command);
  write_file_atomically(folder_ / fmt::format("{}-{}.whittle", order, command), encoded);

  std::map<std::string, int> runs_of_command{{command, 1}};
  size_t kept = 2;  // This command's two places are set aside.
  for (const StoredRun& run : earlier) {
    if (++runs_of_command[run.command] <= 2 && (run.command == command || ++kept <= capacity)) continue;
    std::error_code ignored;
    fs::remove(run.path, ignored);
  }
}

Path RecentRuns::last() const { return at_least_one(folder_).front().path; }

std::pair<Path, Path> RecentRuns::last_two(const std::vector<std::string>& command) const {
  std::vector<StoredRun> runs = at_least_one(folder_);
  const std::string wanted = command.empty() ? runs.front().command : command_hash(command);
  std::erase_if(runs, [&](const StoredRun& run) { return run.command != wanted; });
  if (runs.empty()) throw bad_input("`{}` was not measured here yet; run it first", shell_quoted(command));
  if (runs.size() == 1) {
    throw bad_input("the {}command was measured only once; change something and run it again, or name two profiles",
                    command.empty() ? "last " : "");
  }
  return {runs[1].path, runs[0].path};
}

}  // namespace whittle
