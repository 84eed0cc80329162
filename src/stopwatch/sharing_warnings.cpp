#include "stopwatch/sharing_warnings.h"

#include <fmt/core.h>

#include <algorithm>

#include "output/units.h"
#include "stopwatch/run_warnings.h"
#include "stopwatch/statistics.h"

namespace whittle::stopwatch {
namespace {

using Warning = std::optional<std::string>;

/// Fewer sightings than this may be chance.
constexpr size_t fewest_telling_looks = 4;

Warning waiting_warning(const CommandTimes& command, const Conduct& conduct) {
  if (conduct.looks_waiting < fewest_telling_looks) return std::nullopt;
  const double waiting_share = static_cast<double>(conduct.looks_waiting) / static_cast<double>(conduct.looks);
  const double waiting_seconds = waiting_share * mean(command.wall_seconds());
  const double cpu_seconds = mean(command.cpu_seconds());
  if (waiting_seconds < cpu_seconds / 2) return std::nullopt;
  return fmt::format(
      "`{}` waits for about {} a run and computes for {}; CPU time leaves out sleep, I/O and the work of servers, so "
      "compare wall time too, without --shared-core",
      command.name, format_time(waiting_seconds), format_time(cpu_seconds));
}

Warning affinity_warning(const CommandTimes& command, const Conduct& conduct) {
  if (!conduct.left_core && std::ranges::none_of(command.runs, &TimedRun::left_core)) return std::nullopt;
  return fmt::format(
      "`{}` changed its CPU affinity and left the shared core, so the ratio also compares cores; turn off its own "
      "pinning, and choose the core with `taskset -c N whittle time ...`",
      command.name);
}

Warning parallel_warning(const CommandTimes& command, const Conduct& conduct) {
  if (conduct.looks_parallel < fewest_telling_looks || conduct.looks_parallel < conduct.looks / 2) return std::nullopt;
  return fmt::format(
      "`{}` runs threads or processes in parallel, which gains nothing on one core; the ratio is of total work, so "
      "for the time that a user waits, leave out --shared-core",
      command.name);
}

Warning lost_children_warning(const CommandTimes& command, const Conduct& conduct) {
  if (!conduct.discarded_children) return std::nullopt;
  return fmt::format(
      "`{}` ignores SIGCHLD, so the kernel discards its children's CPU time; make it wait for them, or leave out "
      "--shared-core",
      command.name);
}

Warning brevity_warning(const CommandTimes& command) {
  constexpr double time_slice_seconds = 0.003;
  const double cpu_seconds = mean(command.cpu_seconds());
  if (cpu_seconds >= time_slice_seconds) return std::nullopt;
  return fmt::format(
      "`{}` computes for {}, less than a time slice, so it hardly shares the core and much of that is its start; give "
      "it more work, or count instructions with `whittle run`",
      command.name, format_time(cpu_seconds));
}

Warning contested_files_warning(const Session& session, const std::vector<ContestedFile>& files) {
  if (files.empty()) return std::nullopt;
  const ContestedFile& first = files.front();
  return fmt::format(
      "{}{} changed while both `{}` and `{}` used it, so they may have spoilt each other's work; give each command "
      "files of its own, or leave out --shared-core",
      first.path.string(), files.size() > 1 ? fmt::format(" (one of {} such files)", files.size()) : "",
      session.commands[first.commands[0]].name, session.commands[first.commands[1]].name);
}

/// Commands of like size lose alike by evicting each other's data, and a large difference outlasts the effect.
Warning cache_warning(const Session& session, double cache_bytes) {
  constexpr double unlike_sizes = 1.5;
  constexpr double large_difference = 2;
  const auto peak_bytes = [](const CommandTimes& command) { return median(command.series(&Usage::peak_memory_bytes)); };
  const CommandTimes& baseline = session.commands.front();
  for (size_t index = 0; index < session.comparisons.size(); ++index) {
    const CommandTimes& candidate = session.commands[index + 1];
    const auto [smaller, larger] = std::minmax({peak_bytes(baseline), peak_bytes(candidate)});
    const double ratio = session.comparisons[index].ratio;
    if (smaller + larger <= cache_bytes || larger < unlike_sizes * smaller) continue;
    if (std::max(ratio, 1 / ratio) >= large_difference) continue;
    return fmt::format(
        "`{}` uses {} of memory and `{}` {}, and they share {} of cache, so one may slow the other more than it is "
        "slowed; confirm the ratio without --shared-core",
        baseline.name, format_bytes(peak_bytes(baseline)), candidate.name, format_bytes(peak_bytes(candidate)),
        format_bytes(cache_bytes));
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> sharing_warnings(const Session& session, const SharingObservations& observations) {
  std::vector<std::string> warnings;
  const auto add = [&](Warning warning) {
    if (warning) warnings.push_back(std::move(*warning));
  };
  if (session.interrupted) add("interrupted; these are the trials that were finished");
  for (size_t index = 0; index < session.commands.size(); ++index) {
    const CommandTimes& command = session.commands[index];
    const Conduct& conduct = observations.conduct[index];
    add(failures_warning(command));
    // A command that sleeps computes little as a matter of course.
    const Warning waiting = waiting_warning(command, conduct);
    add(waiting ? waiting : brevity_warning(command));
    add(affinity_warning(command, conduct));
    add(parallel_warning(command, conduct));
    add(lost_children_warning(command, conduct));
  }
  add(contested_files_warning(session, observations.contested_files));
  add(cache_warning(session, observations.cache_bytes));
  if (!observations.could_look) {
    add("/proc does not list children here, so commands that wait or share files may have gone unnoticed; compare "
        "wall time too, without --shared-core");
  }
  return warnings;
}

}  // namespace whittle::stopwatch
