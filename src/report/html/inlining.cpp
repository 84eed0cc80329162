#include "report/html/inlining.h"

namespace whittle::html {

void Inlining::add(const Profile& profile, std::span<const Index> function_of, std::span<const size_t> events,
                   size_t first_column) {
  // A function that only calls other inlined ones has a frame but no site. It is listed too, so a search can find it.
  std::vector<Index> holder_of;
  std::vector<Costs*> costs_of(profile.frames.size());
  for (size_t index = 0; index < profile.frames.size(); ++index) {
    const Frame& frame = profile.frames[index];
    const Index function = function_of[frame.function];
    const Index holder = frame.inlined_into == no_index ? function : holder_of[frame.inlined_into];
    holder_of.push_back(holder);
    if (holder != function) costs_of[index] = &copies_.try_emplace({holder, function}, columns_).first->second;
  }
  for (size_t site = 0; site < profile.sites.size(); ++site) {
    Costs* const costs = costs_of[profile.sites[site].frame];
    if (costs == nullptr) continue;
    for (size_t column = 0; column < events.size(); ++column) {
      (*costs)[first_column + column] += profile.site_costs[site][events[column]];
    }
  }
}

void Inlining::write(JsonWriter& json) const {
  json.object([&] {
    write_column(json, "holder", copies_, [](const auto& copy) { return copy.first.first; });
    write_column(json, "function", copies_, [](const auto& copy) { return copy.first.second; });
    write_cost_columns(json, "self", columns_, copies_, [](const auto& copy) { return std::span(copy.second); });
  });
}

}  // namespace whittle::html
