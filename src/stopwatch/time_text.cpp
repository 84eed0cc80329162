#include "stopwatch/time_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "output/sparkline.h"
#include "output/text_table.h"
#include "stopwatch/statistics.h"

namespace whittle::stopwatch {
namespace {

/// A to Z, then numbers.
std::string contender_label(size_t index) {
  return index < 26 ? std::string(1, static_cast<char>('A' + index)) : fmt::format("#{}", index + 1);
}

std::string times_line(const std::vector<double>& times, TimeUnit unit) {
  const auto time = [&](double seconds) { return format_time(seconds, unit); };
  const std::optional<double> deviation = standard_deviation(times);
  if (!deviation) return time(times.front()) + " in 1 run";
  return fmt::format("{} median, {} ± {} mean, {} to {} in {} runs", time(median(times)), time(mean(times)),
                     time(*deviation), time(std::ranges::min(times)), time(std::ranges::max(times)),
                     with_commas(std::ssize(times)));
}

std::string usage_block(const CommandTimes& command, const Terminal& terminal, std::optional<TimeUnit> chosen_unit) {
  const auto average = [&](auto field) { return mean(command.series(field)); };
  const auto count = [&](auto field) { return with_commas(std::llround(average(field))); };
  const std::vector<double> times = command.reported_seconds();
  const TimeUnit unit = chosen_unit.value_or(fitting_unit(median(times)));

  TextTable table({{}, {}});
  const auto row = [&](const char* title, const std::string& text) { table.add_row({{title, Colour::dim}, text}); };
  row(command.shared_core() ? "cpu" : "wall", times_line(times, unit));
  row(command.shared_core() ? "of which" : "cpu",
      fmt::format("{} user, {} system", format_time(average(&Usage::user_seconds), unit),
                  format_time(average(&Usage::system_seconds), unit)));
  const bool memory_is_bound = std::ranges::all_of(command.runs, &TimedRun::memory_below_floor);
  row("memory", fmt::format("{}{} peak; page faults: {} minor, {} major", memory_is_bound ? "at most " : "",
                            format_bytes(std::ranges::max(command.series(&Usage::peak_memory_bytes))),
                            count(&Usage::minor_faults), count(&Usage::major_faults)));
  row("context switches", fmt::format("{} voluntary, {} involuntary", count(&Usage::voluntary_switches),
                                      count(&Usage::involuntary_switches)));
  const auto traffic = [&](auto read, auto written) {
    return fmt::format("{} read, {} written", format_bytes(average(read)), format_bytes(average(written)));
  };
  const bool has_traffic = !command.series(&Usage::read_bytes).empty();
  row("I/O", (has_traffic ? traffic(&Usage::read_bytes, &Usage::written_bytes) + "; " : "") +
                 "storage: " + traffic(&Usage::storage_read_bytes, &Usage::storage_written_bytes));
  for (const auto& [title, field] : {std::pair{"cycles", &Usage::cycles},
                                     {"instructions", &Usage::instructions},
                                     {"cache misses", &Usage::cache_misses},
                                     {"branch misses", &Usage::branch_misses}}) {
    if (!command.series(field).empty()) row(title, count(field));
  }
  return table.render(terminal, 3);
}

/// One axis for all, so that overlap shows. It is logarithmic, and the far outliers gather at its end.
std::string distribution_plot(const std::vector<CommandTimes>& commands, std::optional<TimeUnit> unit) {
  constexpr size_t width = 60;
  double left = INFINITY;
  double right = 0;
  for (const CommandTimes& command : commands) {
    left = std::min(left, std::max(std::ranges::min(command.reported_seconds()), 1e-9));
    right = std::max(right, quantile(command.reported_seconds(), command.runs.size() < 50 ? 1 : 0.98));
  }
  if (right <= left || commands.front().runs.size() < 2) return "";

  const size_t label_width = contender_label(commands.size() - 1).size();
  std::string plot;
  bool overflowed = false;
  for (size_t index = 0; index < commands.size(); ++index) {
    std::vector<uint64_t> bins(width);
    for (const double time : commands[index].reported_seconds()) {
      const double position = std::log(time / left) / std::log(right / left) * width;
      ++bins[static_cast<size_t>(std::clamp<double>(position, 0, width - 1))];
      overflowed |= time > right;
    }
    plot += fmt::format("{:<{}} │{}│\n", contender_label(index), label_width, sparkline(bins));
  }
  const std::string left_text = format_time(left, unit);
  const std::string right_text = (overflowed ? "≥ " : "") + format_time(right, unit);
  return plot +
         fmt::format("{:<{}}  {}{:>{}}\n\n", "", label_width, left_text, right_text, width - display_width(left_text));
}

std::string ratio_text(const SpeedComparison& comparison) {
  // Enough decimals that an end of the interval which is not 1 does not read as 1.
  const double nearest = std::min(std::abs(comparison.low - 1), std::abs(comparison.high - 1));
  const double finest = std::clamp(std::min(nearest, comparison.ratio / 100), 1.1e-6, 1.1e-3);
  const auto decimals = static_cast<int>(std::ceil(-std::log10(finest)));
  return fmt::format("ratio {1:.{0}f}, 95% confidence interval {2:.{0}f} to {3:.{0}f}", decimals, comparison.ratio,
                     comparison.low, comparison.high);
}

std::string change_text(const SpeedComparison& comparison) {
  const double factor = std::max(comparison.ratio, 1 / comparison.ratio);
  const std::string amount =
      factor >= 2 ? fmt::format("{:.1f} times", factor) : format_share(std::abs(comparison.ratio - 1));
  return fmt::format("{} {}", amount, name_of(comparison.verdict));
}

std::string shared_core_line(const Session& session) {
  const auto trials = std::ssize(session.commands.front().trial_seconds);
  return fmt::format("By CPU time on one shared core, in {} trial{}:\n", with_commas(trials), trials == 1 ? "" : "s");
}

std::string verdict_lines(const Session& session, size_t index, const Terminal& terminal) {
  const SpeedComparison& comparison = session.comparisons[index];
  const std::string label = contender_label(index + 1);
  if (!std::isfinite(comparison.high)) {
    return fmt::format("{} against A: ratio {:.3f}. A verdict needs more {}; raise --runs.\n", label, comparison.ratio,
                       session.shared_core() ? "trials" : "rounds");
  }
  if (comparison.verdict == SpeedVerdict::no_difference) {
    return fmt::format(
        "{} between {} and A: {}.\n  The smallest change that these runs could reliably have seen is {}.\n",
        terminal.paint(Colour::bold, "No difference"), label, ratio_text(comparison),
        format_share(comparison.detectable_change));
  }
  const Colour colour = comparison.verdict == SpeedVerdict::faster ? Colour::green : Colour::red;
  return fmt::format("{} is {} than A: {}.\n", label, terminal.paint(colour, change_text(comparison)),
                     ratio_text(comparison));
}

}  // namespace

std::string time_text(const Session& session, const Terminal& terminal, std::optional<TimeUnit> unit) {
  std::string text;
  for (size_t index = 0; index < session.commands.size(); ++index) {
    const CommandTimes& command = session.commands[index];
    text += terminal.paint(Colour::bold, contender_label(index) + "  " + printable(command.name)) + '\n';
    text += usage_block(command, terminal, unit) + '\n';
  }
  if (!session.counters_note.empty()) text += terminal.paint(Colour::dim, session.counters_note) + "\n\n";
  text += distribution_plot(session.commands, unit);
  if (session.shared_core()) text += shared_core_line(session);
  for (size_t index = 0; index < session.comparisons.size(); ++index) {
    text += verdict_lines(session, index, terminal);
  }
  if (std::ranges::count(session.comparisons, SpeedVerdict::no_difference, &SpeedComparison::verdict) > 0) {
    text += "  For smaller changes, count instructions: `whittle run -- COMMAND`, then `whittle diff`.\n";
  }
  if (text.ends_with("\n\n")) text.pop_back();
  return text;
}

}  // namespace whittle::stopwatch
