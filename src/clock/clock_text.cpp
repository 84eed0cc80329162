#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/text.h"
#include "clock/clock_report.h"
#include "output/sparkline.h"
#include "output/text_table.h"
#include "output/units.h"

namespace whittle::clock {
namespace {

std::string tally_text(uint64_t count) { return with_commas(static_cast<int64_t>(count)); }

std::string source_lines(const ClockCheck& check) {
  std::string text = "Clock source: " + (check.sources.current.empty() ? "unknown" : printable(check.sources.current));
  if (!check.sources.available.empty()) {
    text += fmt::format(" (available: {})", printable(shell_quoted(check.sources.available)));
  }
  text += '\n';
  if (const auto& counter = check.counter) {
    text += fmt::format("CPU counter:  {}, {}invariant, {:.3f} MHz measured", counter->name,
                        counter->invariant ? "" : "not declared ", counter->measured_khz / 1e3);
    text += counter->stated_khz ? fmt::format(", {:.3f} MHz stated\n", *counter->stated_khz / 1e3) : "\n";
  }
  return text;
}

std::string read_path(const ClockResult& result) {
  if (result.clock.kind == ClockKind::counter) return "register";
  if (!result.system_call) return "unknown";
  return *result.system_call ? "system call" : "vDSO";
}

/// Blank where the clock is too coarse, or the run too short, to tell.
std::string drift_text(const std::optional<Drift>& drift) {
  if (!drift || drift->uncertainty_ppm > std::max(10.0, std::abs(drift->ppm) / 10)) return "";
  return std::abs(drift->ppm) < 0.5 ? "0 ppm" : fmt::format("{:+.0f} ppm", drift->ppm);
}

/// The buckets up to 1,023 ns, and one for the rest.
std::string small_histogram(const DifferenceCounts& differences) {
  constexpr size_t width = 12;
  const std::vector<uint64_t> buckets = power_of_two_buckets(up_to_cutoff(differences, 99));
  std::vector<uint64_t> bars(width);
  for (size_t index = 0; index < buckets.size(); ++index) bars[std::min(index, width - 1)] += buckets[index];
  return sparkline(bars);
}

std::string clocks_table(const ClockCheck& check, const Terminal& terminal) {
  TextTable table({{"clock"},
                   {"read", Align::right},
                   {"step", Align::right},
                   {"claimed", Align::right},
                   {"< 1 µs", Align::right},
                   {"back", Align::right},
                   {"drift", Align::right},
                   {"through"},
                   {"0 ns .. 1 µs"}});
  for (const ClockResult& result : check.clocks) {
    const ClockSample& sample = result.sample;
    table.add_row({result.clock.name,
                   format_ns(sample.ns_per_read),
                   sample.step_ns ? format_ns(*sample.step_ns) : "none",
                   result.clock.claimed_step_ns ? format_ns(*result.clock.claimed_step_ns) : "",
                   fmt::format("{:.2f}%", 100 * sample.share_under_microsecond()),
                   {tally_text(sample.backwards), sample.backwards > 0 ? Colour::red : Colour::plain},
                   drift_text(result.drift),
                   read_path(result),
                   small_histogram(sample.differences_ns)});
  }
  return table.render(terminal);
}

std::string full_histogram(const ClockResult& result, double cutoff_percent, const Terminal& terminal) {
  constexpr double longest_bar = 30;
  const DifferenceCounts& differences = result.sample.differences_ns;
  if (differences.empty()) return "";
  const std::vector<uint64_t> buckets = power_of_two_buckets(differences);
  const size_t shown = power_of_two_buckets(up_to_cutoff(differences, cutoff_percent)).size();
  const uint64_t total = total_of(differences);

  TextTable table(
      {{"ns", Align::right}, {"share", Align::right}, {"running", Align::right}, {"count", Align::right}, {}});
  const auto share = [&](uint64_t count) { return static_cast<double>(count) / static_cast<double>(total); };
  uint64_t running = 0;
  const auto add_row = [&](const std::string& range, uint64_t count) {
    running += count;
    table.add_row({range,
                   fmt::format("{:.4f}%", 100 * share(count)),
                   fmt::format("{:.4f}%", 100 * share(running)),
                   tally_text(count),
                   {std::string(std::lround(longest_bar * share(count)), '#'), Colour::cyan}});
  };
  const auto range = [](uint64_t low, uint64_t high) {
    return low == high ? tally_text(low) : fmt::format("{} to {}", tally_text(low), tally_text(high));
  };
  for (size_t bits = 0; bits < shown; ++bits) {
    const uint64_t limit = uint64_t{1} << bits;
    if (buckets[bits] > 0) add_row(range(limit / 2, limit - 1), buckets[bits]);
  }
  if (running < total) add_row(range(uint64_t{1} << (shown - 1), differences.rbegin()->first), total - running);
  return fmt::format("Differences between successive reads of {}:\n{}\n", result.clock.name, table.render(terminal, 2));
}

std::string across_cores_lines(const ClockCheck& check) {
  std::string text;
  for (const ClockResult& result : check.clocks) {
    if (!result.across_cores) continue;
    const CoreOrder& order = *result.across_cores;
    text += fmt::format("Across {} cores, {} ", order.cores, result.clock.name);
    text += order.backwards > 0
                ? fmt::format("went backwards in {} of {} hand-offs, by up to {}.\n", tally_text(order.backwards),
                              tally_text(order.handoffs), format_ns(order.largest_skew_ns))
                : fmt::format("kept its order in {} hand-offs; a skew over {} would have shown.\n",
                              tally_text(order.handoffs),
                              format_ns(std::max(order.visible_skew_ns, result.sample.step_ns.value_or(0))));
  }
  if (!text.empty() || check.interrupted) return text;
  return "Order across cores was not tested: this process could use only one.\n";
}

/// Continues `line` with the sentence, in lines of at most 100 columns, each but the first indented. A `command` stays
/// on one line, so that it can be copied.
std::string wrapped_sentence(const std::string& sentence, std::string line) {
  std::string text;
  std::istringstream words(sentence);
  for (std::string word; words >> word;) {
    for (std::string more; std::ranges::count(word, '`') == 1 && words >> more;) word += ' ' + more;
    if (display_width(line) + display_width(word) >= 100) {
      text += line + '\n';
      line = "   ";
    }
    line += ' ' + printable(word);
  }
  return text + line + '\n';
}

std::string judgement_lines(const ClockJudgement& judgement, const Terminal& terminal) {
  Colour colour = judgement.verdict == ClockVerdict::good ? Colour::green : Colour::yellow;
  if (judgement.time_went_backwards()) colour = Colour::red;
  std::string text = fmt::format("Verdict: {}\n", terminal.paint(colour, name_of(judgement.verdict)));
  text += wrapped_sentence(judgement.reason, " ");
  for (const std::string& advice : judgement.advice) text += wrapped_sentence(advice, "  -");
  return text;
}

}  // namespace

std::string clock_text(const ClockCheck& check, const ClockJudgement& judgement, const ClockTextOptions& options,
                       const Terminal& terminal) {
  std::string text = source_lines(check) + '\n' + clocks_table(check, terminal) + '\n';
  for (const ClockResult& result : check.clocks) {
    const auto names_it = [&](const std::string& name) { return name == "all" || name == result.clock.name; };
    if (std::ranges::any_of(options.histograms, names_it)) {
      text += full_histogram(result, options.cutoff_percent, terminal);
    }
  }
  text += across_cores_lines(check);
  text += fmt::format("Timing a row, as EXPLAIN ANALYZE does with two reads, adds {}: {} for 100,000 rows.\n\n",
                      format_ns(check.ns_per_timed_row()), format_ns(check.ns_per_timed_row() * 100'000));
  return text + judgement_lines(judgement, terminal);
}

}  // namespace whittle::clock
