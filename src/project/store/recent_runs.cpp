#include "project/store/recent_runs.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;

/// Its file is named ORDER-COMMAND.whittle. There is no index file, so concurrent runs need no lock.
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

/// `earlier` are the runs, newest first, from before the one that was just added for `command`.
void remove_surplus(const std::vector<StoredRun>& earlier, const std::string& command) {
  constexpr int runs_of_each = 2;
  std::map<std::string, int> seen{{command, 1}};
  size_t room_for_others = RecentRuns::capacity - runs_of_each;
  for (const StoredRun& run : earlier) {
    ++seen[run.command];
    const bool has_room = run.command == command || room_for_others > 0;
    if (seen[run.command] > runs_of_each || !has_room) {
      std::error_code ignored;
      fs::remove(run.path, ignored);
    } else if (run.command != command) {
      --room_for_others;
    }
  }
}

}  // namespace

void RecentRuns::create_folder() const {
  create_state_directory(folder_.parent_path());
  create_state_folder(folder_);
}

void RecentRuns::prepare() const {
  create_folder();
  check_writable(folder_ / "next.whittle");
}

void RecentRuns::add(const Profile& profile, std::string_view encoded) const {
  create_folder();
  const std::vector<StoredRun> earlier = newest_first(folder_);
  const uint64_t now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  // The new run must sort last even if the clock has been set back.
  const uint64_t order = earlier.empty() ? now : std::max(now, earlier.front().order + 1);
  const std::string command = command_hash(profile.command);
  write_file_atomically(folder_ / fmt::format("{}-{}.whittle", order, command), encoded);
  remove_surplus(earlier, command);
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
