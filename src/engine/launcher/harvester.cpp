#include "engine/launcher/harvester.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "base/files.h"

namespace whittle::launcher {
namespace {

using protocol::SpaceHeader;

/// A zombie has ended, though nobody has asked how.
bool is_alive(int pid) {
  const std::string status = try_read_file(fmt::format("/proc/{}/stat", pid)).value_or("");
  const size_t name_end = status.rfind(')');
  return name_end != std::string::npos && !std::string_view(status).substr(name_end).starts_with(") Z");
}

/// A forked space's log means nothing until it has its parent's.
bool can_be_read(const SpaceLog& space) {
  return space.parent() != nullptr || space.shared().parent == protocol::no_number;
}

}  // namespace

void Harvester::discover() {
  for (const uint32_t reserved = std::min(arena_.header().spaces.load(), protocol::max_spaces); known_ < reserved;
       ++known_) {
    waiting_.try_emplace(known_, arena_, known_, totals_);
  }
  for (auto& [number, space] : waiting_) {
    const SpaceHeader& shared = space.shared();
    // A space whose fork failed is finished without ever having run.
    const bool forked = shared.state != SpaceHeader::unborn && shared.pid != 0 && shared.parent != protocol::no_number;
    if (forked && space.parent() == nullptr) space.inherit_from(waiting_.at(shared.parent));
  }
}

/// By a forked child, or by a space that has not yet said whose child it is.
bool Harvester::is_needed(uint32_t number) const {
  const auto may_be_child = [number](const auto& later) {
    const SpaceHeader& shared = later.second.shared();
    return shared.state == SpaceHeader::unborn || (shared.pid != 0 && shared.parent == number);
  };
  return known_ < arena_.header().spaces || std::any_of(waiting_.upper_bound(number), waiting_.end(), may_be_child);
}

void Harvester::harvest(uint32_t number) {
  SpaceLog& space = waiting_.at(number);
  const bool is_done = space.shared().state == SpaceHeader::finished;
  space.harvest();
  waiting_.erase(number);
  if (is_done) arena_.discard(protocol::space_offset(number), protocol::space_bytes);
}

void Harvester::harvest_finished() {
  std::vector<uint32_t> finished;
  discover();
  for (auto& [number, space] : waiting_) {
    if (space.shared().state == SpaceHeader::finished) finished.push_back(number);
    // Early, so that its files are opened while they are there, and less is left for the end.
    if (can_be_read(space)) space.catch_up();
  }
  discover();
  for (const uint32_t number : finished | std::views::reverse) {
    if (!is_needed(number)) harvest(number);
  }
}

Count Harvester::instructions_so_far() {
  discover();
  Count sum = totals_.all[index("Ir"_event)];
  for (auto& [number, space] : waiting_) {
    if (can_be_read(space)) sum += space.instructions();
  }
  return sum;
}

bool Harvester::any_alive() {
  discover();
  return std::ranges::any_of(waiting_ | std::views::values, [](const SpaceLog& space) {
    return space.shared().state == SpaceHeader::unborn ||
           (space.shared().state == SpaceHeader::running && is_alive(space.shared().pid));
  });
}

void Harvester::finish(EngineRun& run) {
  size_t killed = 0;
  size_t outliving = 0;
  std::vector<uint32_t> born;
  discover();
  for (const auto& [number, space] : waiting_) {
    const SpaceHeader& shared = space.shared();
    const uint32_t state = shared.state;
    if (state == SpaceHeader::unborn || state == SpaceHeader::running)
      ++(state == SpaceHeader::running && is_alive(shared.pid) ? outliving : killed);
    if (state != SpaceHeader::unborn) born.push_back(number);
  }
  discover();
  for (const uint32_t number : born | std::views::reverse) harvest(number);

  const protocol::Header& header = arena_.header();
  Profile& profile = run.profile;
  const auto processes = [](size_t count) {
    return count == 1 ? std::string("1 process") : fmt::format("{} processes", count);
  };
  if (killed != 0) {
    profile.warnings.push_back(fmt::format(
        "{} ended without notice, as by SIGKILL, so the last few instructions may be miscounted", processes(killed)));
  }
  if (outliving != 0) {
    profile.warnings.push_back(fmt::format(
        "{} outlived the command, and only the work so far is counted; have the command wait for its children",
        processes(outliving)));
  }
  if (header.threads_lost != 0)
    profile.warnings.emplace_back(
        "a thread would not stop when its process ended, so its last few instructions may be miscounted");
  const bool whole = killed == 0 && outliving == 0 && header.threads_lost == 0;
  if (header.uncounted.times > 0) {
    profile.warnings.push_back(fmt::format("{} ran natively and uncounted: {}", processes(header.uncounted.times),
                                           header.uncounted.text.data()));
  }
  if (header.rewritten.times > 0) {
    profile.warnings.push_back(fmt::format(
        "{} was written to while in use, so its old code may have run in place of the new; replace the file instead",
        header.rewritten.text.data()));
  }
  profile.complete = whole && header.uncounted.times == 0 && header.rewritten.times == 0 && profile.signal == 0;
  totals_.write_to(run, whole);
}

}  // namespace whittle::launcher
