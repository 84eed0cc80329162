#include "analysis/growth/series_tally.h"

#include "profile/events.h"

namespace whittle {
namespace {

/// The C library turns to `rep` above some length, so small counts of it leap in most programs. A row in doubt must
/// therefore come to a hundredth of the instructions, and of its own event. A system call is taken to be worth a
/// thousand instructions.
void keep_steep_rows(GrowthSeries& other, Count instructions) {
  const Count least_in_doubt = instructions / 100 / (other.event == name_of("Sys"_event) ? 1000 : 1);
  const auto is_harmless = [&](const GrowthRow& row) {
    if (row.fit.outgrows != Outgrows::maybe) return row.fit.outgrows == Outgrows::no;
    return row.costs.back() < least_in_doubt || other.share_of(row) < 0.01;
  };
  std::erase_if(other.lines, is_harmless);
  std::erase_if(other.functions, is_harmless);
}

}  // namespace

void SeriesTally::add(Count size, const Profile& profile, std::string_view event, Count iterations) {
  asked_.add(size, profile, event, iterations);
  if (event != name_of("Ir"_event)) return;
  for (const std::string_view other : {name_of("Rep"_event), name_of("Sys"_event)}) {
    if (profile.find_event(other))
      others_.try_emplace(other, name_).first->second.add(size, profile, other, iterations);
  }
}

GrowthSeries SeriesTally::result() const {
  GrowthSeries series = asked_.result();
  for (const auto& [event, tally] : others_) {
    if (tally.sizes() != sizes()) continue;  // Saved profiles may come from different engines.
    GrowthSeries other = tally.result();
    keep_steep_rows(other, series.total.costs.back());
    if (!other.lines.empty() || !other.functions.empty()) series.other_events.push_back(std::move(other));
  }
  return series;
}

}  // namespace whittle
