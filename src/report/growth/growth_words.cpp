#include "report/growth/growth_words.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/profile/profile_text.h"

namespace whittle {
namespace {

/// Empty if no row deserves it.
std::string finding_of(const GrowthSeries& series) {
  for (const Outgrows verdict : {Outgrows::yes, Outgrows::maybe}) {
    const auto counts = [&](const GrowthRow& row) {
      return row.fit.outgrows == verdict && deserves_mention(series, row);
    };
    const Count lines = std::ranges::count_if(series.lines, counts);
    const Count functions = std::ranges::count_if(series.functions, counts);
    if (lines + functions == 0) continue;
    const auto counted = [](Count count, std::string_view noun) {
      return count == 0 ? "" : fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
    };
    const char* const sure_verb = lines + functions == 1 ? "grows" : "grow";
    return fmt::format("{}{}{} {} faster than the input", counted(lines, "line"),
                       lines > 0 && functions > 0 ? " and " : "", counted(functions, "function"),
                       verdict == Outgrows::yes ? sure_verb : "may grow");
  }
  return "";
}

}  // namespace

std::string growth_headline(const GrowthSeries& series) {
  std::string text = finding_of(series);
  if (!text.empty() && !series.other_events.empty()) text = fmt::format("In {}, {}", series.event, text);
  for (const GrowthSeries& other : series.other_events) {
    const std::string finding = finding_of(other);
    if (!finding.empty()) text += fmt::format("{} {}, {}", text.empty() ? "In" : "; in", other.event, finding);
  }
  return text.empty() ? "Nothing was seen to grow faster than the input" : text;
}

bool deserves_mention(const GrowthSeries& series, const GrowthRow& row) {
  if (row.fit.outgrows != Outgrows::maybe) return row.fit.outgrows == Outgrows::yes;
  if (row.fit.is_only_bent) return series.share_of(row) >= 0.01;
  return series.share_of(row) >= 0.001 || (row.fit.exponent >= 1.7 && row.fit.growth.rank() >= 2);
}

std::string takeover_text(const GrowthSeries& series, const GrowthRow& row) {
  if (row.fit.outgrows != Outgrows::yes) return "";
  if (!row.takeover) return "far off";
  if (series.has_taken_over(row)) return "already";
  return with_commas(row.takeover->size) + (row.fit.is_certain ? "" : "?");
}

std::string place_text(const Growth& growth, const GrowthRow& row) {
  if (row.file.empty()) return row.object;
  const std::string_view path = shown_path(growth.last_run, row.file);
  return row.line == 0 ? std::string(path) : fmt::format("{}:{}", path, row.line);
}

}  // namespace whittle
