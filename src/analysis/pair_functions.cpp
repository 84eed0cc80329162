#include "analysis/pair_functions.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/stable_name.h"

namespace whittle {

std::string object_name_of(const Profile& profile, const Function& function) {
  return std::string(function.object == no_index ? "" : object_name(profile.objects[function.object]));
}

Paired pair_functions(const ProfilePair& profiles, const PairedFiles& files) {
  // A function is its name and its file; without debug information, its name and its object.
  const auto identity = [&](Side side, Index index) {
    const Function& function = profiles[side]->functions[index];
    const std::string name = stable_name(*profiles[side], index);
    if (function.file != no_index) return fmt::format("{}\n{}", name, files.pair_of[side][function.file]);
    return fmt::format("{}\n/{}", name, object_name_of(*profiles[side], function));
  };
  Sides<std::vector<std::vector<Index>>> groups;
  for (const Side side : both_sides) {
    groups[side] = group_entries(profiles[side]->functions.size(), [&](Index index) { return identity(side, index); });
  }
  const auto function = [&](Side side, Index item) -> const Function& {
    return profiles[side]->functions[groups[side][item].front()];
  };

  // One that is still in its old place has only ceased to run, and its namesake elsewhere is another function.
  const auto is_in_both_versions = [&](Side side, Index item) {
    const Function& candidate = function(side, item);
    if (candidate.file == no_index) return false;
    const PairedText& text = files.texts[files.pair_of[side][candidate.file]];
    const uint32_t counterpart = text.counterpart(side, candidate.line);
    return counterpart != 0 &&
           without_blanks(text.lines[side][candidate.line]) == without_blanks(text.lines[opposite(side)][counterpart]);
  };
  const auto has_moved = [&](Index old_item, Index new_item) {
    if (function(old_side, old_item).file == no_index || function(new_side, new_item).file == no_index) return true;
    return !is_in_both_versions(old_side, old_item) && !is_in_both_versions(new_side, new_item);
  };

  Pairing pairing(groups[old_side].size(), groups[new_side].size());
  pairing.pair_unique([&](Side side, Index item) { return identity(side, groups[side][item].front()); });
  pairing.pair_unique([&](Side side, Index item) { return stable_name(*profiles[side], groups[side][item].front()); },
                      has_moved);
  return collect_pairs(pairing, std::move(groups));
}

}  // namespace whittle
