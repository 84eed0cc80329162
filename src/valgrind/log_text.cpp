#include "valgrind/log_text.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "valgrind/part_costs.h"

namespace whittle::valgrind {
namespace {

std::string with_prefix(int64_t pid, const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("=={}== {}\n", pid, line);
  return text;
}

/// Reads and writes, or conditional and indirect branches.
struct Pair {
  Count first;
  Count second;

  [[nodiscard]] Count sum() const { return first + second; }
};

double percent(Count part, Count whole) {
  return 100.0 * static_cast<double>(part) / static_cast<double>(std::max<Count>(whole, 1));
}

class Summary {
 public:
  Summary(const Arguments& arguments, const Costs& totals)
      : arguments_(arguments), names_(event_names(arguments)), totals_(totals) {}

  std::vector<std::string> lines() && {
    if (arguments_.tool == Tool::callgrind) {
      lines_.insert(lines_.end(),
                    {"Events    : " + absl::StrJoin(names_, " "), "Collected : " + absl::StrJoin(totals_, " "), ""});
    }
    add_count("I   refs:", of("Ir"));
    if (arguments_.cache_sim) add_caches();
    if (arguments_.branch_sim) add_branches();
    return std::move(lines_);
  }

 private:
  [[nodiscard]] Count of(std::string_view event) const {
    const auto name = std::ranges::find(names_, event);
    return name == names_.end() ? 0 : totals_[name - names_.begin()];
  }

  void add_count(std::string_view label, Count count, std::string_view rest = "") {
    lines_.push_back(fmt::format("{:14} {:>{}}{}", label, with_commas(count), widths_[0], rest));
  }

  void add_pair(std::string_view label, Pair counts, std::string_view first, std::string_view second) {
    add_count(label, counts.sum(),
              fmt::format("  ({:>{}} {} + {:>{}} {})", with_commas(counts.first), widths_[1], first,
                          with_commas(counts.second), widths_[2], second));
  }

  /// The percentages stand under the counts of `add_pair`, and so leave room for its words.
  void add_rates(std::string_view label, Pair parts, Pair wholes, std::string_view first, std::string_view second) {
    lines_.push_back(fmt::format("{:14} {:{}.1f}% ({:{}.1f}%{:{}} + {:{}.1f}%{:{}})", label,
                                 percent(parts.sum(), wholes.sum()), widths_[0], percent(parts.first, wholes.first),
                                 widths_[1], "", first.size(), percent(parts.second, wholes.second), widths_[2], "",
                                 second.size()));
  }

  void add_caches() {
    add_count("I1  misses:", of("I1mr"));
    add_count("LLi misses:", of("ILmr"));
    lines_.push_back(fmt::format("I1  miss rate: {:{}.2f}%", percent(of("I1mr"), of("Ir")), widths_[0]));
    lines_.push_back(fmt::format("LLi miss rate: {:{}.2f}%", percent(of("ILmr"), of("Ir")), widths_[0]));
    lines_.emplace_back();

    const std::string_view read = arguments_.tool == Tool::cachegrind ? "rd  " : "rd";
    const Pair data{of("Dr"), of("Dw")};
    const Pair first_level{of("D1mr"), of("D1mw")};
    const Pair last_level{of("DLmr"), of("DLmw")};
    add_pair("D   refs:", data, read, "wr");
    add_pair("D1  misses:", first_level, read, "wr");
    add_pair("LLd misses:", last_level, read, "wr");
    add_rates("D1  miss rate:", first_level, data, read, "wr");
    add_rates("LLd miss rate:", last_level, data, read, "wr");
    lines_.emplace_back();

    const Pair all_misses{of("ILmr") + last_level.first, last_level.second};
    add_pair("LL refs:", {of("I1mr") + first_level.first, first_level.second}, read, "wr");
    add_pair("LL misses:", all_misses, read, "wr");
    add_rates("LL miss rate:", all_misses, {of("Ir") + data.first, data.second}, read, "wr");
  }

  void add_branches() {
    const Pair branches{of("Bc"), of("Bi")};
    const Pair missed{of("Bcm"), of("Bim")};
    lines_.emplace_back();
    add_pair("Branches:", branches, "cond", "ind");
    add_pair("Mispredicts:", missed, "cond", "ind");
    add_rates("Mispred rate:", missed, branches, "cond", "ind");
  }

  const Arguments& arguments_;
  const std::vector<std::string> names_;
  const Costs& totals_;
  const std::array<size_t, 3> widths_{with_commas(of("Ir")).size(), with_commas(std::max(of("Dr"), of("Bc"))).size(),
                                      with_commas(std::max(of("Dw"), of("Bi"))).size()};
  std::vector<std::string> lines_{""};
};

}  // namespace

std::string opening_lines(const Arguments& arguments, int64_t pid, int64_t parent_pid, const std::string& command) {
  std::vector<std::string> lines{
      fmt::format("{}, as counted by whittle", arguments.tool == Tool::cachegrind ? "Cachegrind" : "Callgrind"),
      "This is not Valgrind, but a stand-in that writes its files",
      "Using whittle-" WHITTLE_VERSION "; rerun with -h for its options", "Command: " + printable(command)};
  if (!arguments.log_file.empty()) lines.push_back(fmt::format("Parent PID: {}", parent_pid));
  lines.emplace_back();
  return with_prefix(pid, lines);
}

std::string summary_lines(const Arguments& arguments, int64_t pid, const Costs& totals) {
  return with_prefix(pid, Summary(arguments, totals).lines());
}

std::string signal_lines(int64_t pid, int signal) {
  const char* const name = sigabbrev_np(signal);
  return with_prefix(pid, {"", fmt::format("Process terminating with default action of signal {} (SIG{})", signal,
                                           name == nullptr ? "RT" : name)});
}

}  // namespace whittle::valgrind
