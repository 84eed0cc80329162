#include "stopwatch/sharing_watch.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "stopwatch/process_tree.h"

namespace whittle::stopwatch {
namespace {

using namespace std::chrono_literals;

/// This asks the kernel, since `sysconf` can give the sum of caches of which one core reaches only one.
double largest_cache_bytes(int core) {
  constexpr double typical_bytes = 8 << 20;
  double kibibytes = 0;
  for (int index = 0;; ++index) {
    const auto size = try_read_file(fmt::format("/sys/devices/system/cpu/cpu{}/cache/index{}/size", core, index));
    if (!size) break;
    kibibytes = std::max(kibibytes, std::strtod(size->c_str(), nullptr));
  }
  return kibibytes > 0 ? kibibytes * 1024 : typical_bytes;
}

}  // namespace

SharingWatch::SharingWatch(const std::vector<Contender>& contenders, int core)
    : core_(core),
      conduct_(contenders.size()),
      inherited_files_(files_open_for_writing(getpid())),
      random_(std::random_device()()) {
  for (size_t command = 0; command < contenders.size(); ++command) {
    for (const Path& path : paths_named_by(contenders[command].command)) files_.note_use(command, path);
  }
}

std::chrono::milliseconds SharingWatch::time_to_next_look() const {
  return std::max(0ms, std::chrono::ceil<std::chrono::milliseconds>(next_look_ - Clock::now()));
}

void SharingWatch::look_if_due(std::span<const Subject> subjects) {
  const Clock::time_point start = Clock::now();
  if (start < next_look_) return;
  for (const Subject& subject : subjects) look_at(subject);
  files_.look_for_changes();

  // Looks at a large tree are rarer, to leave the core to the commands. Uneven pauses cannot fall in step with a run.
  const Clock::time_point end = Clock::now();
  const auto usual_pause = std::clamp<Clock::duration>(30 * (end - start), 10ms, 250ms);
  next_look_ = end + usual_pause * std::uniform_int_distribution(50, 150)(random_) / 100;
}

void SharingWatch::look_at(const Subject& subject) {
  const TreeSnapshot snapshot = snapshot_descendants(subject.ancestor, core_);
  if (snapshot.live_threads == 0) return;
  Conduct& conduct = conduct_[subject.command];
  ++conduct.looks;
  if (snapshot.runnable_threads == 0) ++conduct.looks_waiting;
  if (snapshot.runnable_threads > 1) ++conduct.looks_parallel;
  conduct.left_core |= snapshot.may_leave_core;
  conduct.discarded_children |= snapshot.discards_children;
  for (const Path& path : snapshot.files_open_for_writing) {
    if (!inherited_files_.contains(path)) files_.note_use(subject.command, path);
  }
}

SharingObservations SharingWatch::conclude() {
  files_.look_for_changes();
  return {.could_look = can_see_descendants(),
          .conduct = conduct_,
          .contested_files = files_.contested(),
          .cache_bytes = largest_cache_bytes(core_)};
}

}  // namespace whittle::stopwatch
