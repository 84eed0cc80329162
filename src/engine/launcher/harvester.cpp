#include "engine/launcher/harvester.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/files.h"
#include "engine/launcher/cross_check.h"
#include "engine/launcher/damage.h"
#include "engine/launcher/deadlock.h"
#include "engine/launcher/repeatability.h"

namespace whittle::launcher {
namespace {

using State = WatchedSpace::State;

/// Each is a fork or an exec that is under way.
constexpr size_t max_unborn_spaces = 30'000;

/// A zombie has ended, though nobody has asked how.
bool is_alive(int pid) {
  const std::string status = try_read_file(fmt::format("/proc/{}/stat", pid)).value_or("");
  const size_t name_end = status.rfind(')');
  return name_end != std::string::npos && !std::string_view(status).substr(name_end).starts_with(") Z");
}

std::string processes(size_t count) { return count == 1 ? "1 process" : fmt::format("{} processes", count); }

/// The processes whose counts were read although they had not stopped at an exact place.
struct Unfinished {
  size_t killed = 0;
  size_t outliving = 0;
  bool has_lost_threads = false;

  [[nodiscard]] std::vector<std::string> warnings() const {
    std::vector<std::string> warnings;
    if (killed != 0) {
      warnings.push_back(fmt::format(
          "{} ended without notice, as by SIGKILL, so the last few instructions may be miscounted", processes(killed)));
    }
    if (outliving != 0) {
      warnings.push_back(fmt::format(
          "{} outlived the command, and only the work so far is counted; have the command wait for its children",
          processes(outliving)));
    }
    if (has_lost_threads) {
      warnings.emplace_back(
          "a thread would not stop when its process ended, so its last few instructions may be miscounted");
    }
    return warnings;
  }
};

/// What the runtimes said was missing from the counts, or wrong with them.
std::vector<std::string> notices_in(const protocol::Header& header) {
  std::vector<std::string> warnings;
  if (const int32_t times = header.uncounted.times; times != 0) {
    warnings.push_back(
        fmt::format("{} ran natively and uncounted: {}", processes(times), copy_of_text(header.uncounted.text)));
  }
  if (header.rewritten.times != 0) {
    warnings.push_back(fmt::format(
        "{} was written to while in use, so its old code may have run in place of the new; replace the file instead",
        copy_of_text(header.rewritten.text)));
  }
  if (header.miscounted.times != 0) warnings.push_back(copy_of_text(header.miscounted.text));
  return warnings;
}

}  // namespace

void Harvester::follow(WatchedSpace& space) {
  const WatchedSpace::Status status = space.look();
  WatchedSpace* parent = nullptr;
  if (status.parent != protocol::no_number) {
    const auto found = waiting_.find(status.parent);
    require_intact(found != waiting_.end(), "the parent of a process");
    parent = &found->second;
    // The parent has been born, and has forked, since the look at it a moment ago. The child waits for the next.
    if (parent->state() == State::unborn) return;
  }
  space.follow(status, parent);
}

void Harvester::look() {
  size_t unborn = 0;
  const auto look_at = [&](WatchedSpace& space) {
    follow(space);
    unborn += space.state() == State::unborn ? 1 : 0;
    require_intact(unborn <= max_unborn_spaces, "the number of processes");
  };
  for (WatchedSpace& space : waiting_ | std::views::values) look_at(space);
  const uint32_t reserved = std::min(arena_.header().spaces.load(), protocol::max_spaces);
  require_intact(reserved >= known_, "the number of processes");
  for (; known_ < reserved; ++known_) look_at(waiting_.try_emplace(known_, arena_, known_, totals_).first->second);
}

void Harvester::harvest_finished() {
  look();
  absl::flat_hash_set<uint32_t> finished;
  bool has_any_cleared = false;
  for (auto& [number, space] : waiting_) {
    if (space.state() == State::finished) finished.insert(number);
    // Early, so that its files are opened while they are there, and less is left for the end.
    space.read_log();
    has_any_cleared |= space.has_ended_generations();
  }
  if (finished.empty() && !has_any_cleared) return;

  // A space reserves its children's numbers before it forks, so this look finds all that use the code seen so far.
  look();
  absl::flat_hash_set<const WatchedSpace*> needed;
  absl::flat_hash_set<const Generation*> needed_code;
  for (auto next = waiting_.end(); next != waiting_.begin();) {
    --next;
    auto& [number, space] = *next;
    // It has yet to say whose child it is.
    if (space.state() == State::unborn) break;
    if (finished.contains(number) && !needed.contains(&space)) {
      space.harvest();
      next = waiting_.erase(next);
    } else {
      space.harvest_ended_generations(needed_code);
      needed.insert(space.parent());
      needed_code.insert(space.inherited_code());
    }
  }
}

Count Harvester::instructions_so_far() {
  look();
  Count sum = totals_.all[index("Ir"_event)];
  for (WatchedSpace& space : waiting_ | std::views::values) sum += space.instructions();
  return sum;
}

bool Harvester::any_alive() {
  look();
  return std::ranges::any_of(waiting_ | std::views::values, [](const WatchedSpace& space) {
    return space.state() == State::unborn || (space.state() == State::running && is_alive(space.pid()));
  });
}

void Harvester::finish(EngineRun& run) {
  const protocol::Header& header = arena_.header();
  look();
  Unfinished unfinished{.killed = header.killed_after_vfork, .has_lost_threads = header.threads_lost != 0};
  for (const WatchedSpace& space : waiting_ | std::views::values) {
    if (space.state() == State::running && is_alive(space.pid())) {
      ++unfinished.outliving;
    } else if (space.state() == State::running || space.state() == State::unborn) {
      ++unfinished.killed;
    }
  }
  while (!waiting_.empty()) {
    const auto newest = std::prev(waiting_.end());
    newest->second.harvest();
    waiting_.erase(newest);
  }

  Profile& profile = run.profile;
  profile.warnings = unfinished.warnings();
  const bool is_exact = profile.warnings.empty();
  for (std::string& notice : notices_in(header)) profile.warnings.push_back(std::move(notice));
  profile.complete = profile.warnings.empty() && profile.signal == 0;
  if (const auto warning = deadlock_warning(header)) profile.warnings.push_back(*warning);

  totals_.stored_counts.spread_over(totals_.sites);
  totals_.write_to(run);
  check_magnitudes(profile);
  if (is_exact) cross_check(profile, totals_);
  judge_repeatability(profile, header, totals_);
}

}  // namespace whittle::launcher
