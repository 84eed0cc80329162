#include "analysis/pairing/pairing.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstring>

namespace whittle {

void Pairing::pair(Index old_item, Index new_item) {
  partners_[old_side][old_item] = new_item;
  partners_[new_side][new_item] = old_item;
}

std::vector<Sides<std::vector<Index>>> Pairing::groups(const Key& key) const {
  std::vector<Sides<std::vector<Index>>> result;
  absl::flat_hash_map<std::string, size_t> group_by_key;
  for (const Side side : both_sides) {
    for (Index item = 0; item < partners_[side].size(); ++item) {
      std::string text = is_single(side, item) ? key(side, item) : "";
      if (text.empty()) continue;
      const auto [entry, added] = group_by_key.try_emplace(std::move(text), result.size());
      if (added) result.emplace_back();
      result[entry->second][side].push_back(item);
    }
  }
  std::erase_if(result, [](const auto& group) { return group[old_side].empty() || group[new_side].empty(); });
  return result;
}

void Pairing::pair_unique(const Key& key, const Accept& accept) {
  for (const auto& [old_items, new_items] : groups(key)) {
    if (old_items.size() != 1 || new_items.size() != 1) continue;
    if (!accept || accept(old_items[0], new_items[0])) pair(old_items[0], new_items[0]);
  }
}

void Pairing::pair_renumbered(const Key& key, const Key& name) {
  for (Sides<std::vector<Index>>& group : groups(key)) {
    if (group[old_side].size() != group[new_side].size()) continue;
    for (const Side side : both_sides) {
      std::ranges::stable_sort(group[side], [&](Index left, Index right) {
        return strverscmp(name(side, left).c_str(), name(side, right).c_str()) < 0;
      });
    }
    for (size_t nth = 0; nth < group[old_side].size(); ++nth) pair(group[old_side][nth], group[new_side][nth]);
  }
}

std::vector<Sides<Index>> Pairing::pairs() const {
  std::vector<Sides<Index>> result;
  result.reserve(partners_[old_side].size());
  for (Index item = 0; item < partners_[old_side].size(); ++item) result.push_back({item, partner(old_side, item)});
  for (Index item = 0; item < partners_[new_side].size(); ++item) {
    if (is_single(new_side, item)) result.push_back({no_index, item});
  }
  return result;
}

std::vector<std::vector<Index>> group_entries(size_t entries, const std::function<std::string(Index)>& identity) {
  std::vector<std::vector<Index>> groups;
  absl::flat_hash_map<std::string, size_t> group_by_identity;
  for (Index entry = 0; entry < entries; ++entry) {
    const auto [known, added] = group_by_identity.try_emplace(identity(entry), groups.size());
    if (added) groups.emplace_back();
    groups[known->second].push_back(entry);
  }
  return groups;
}

Paired collect_pairs(const Pairing& pairing, Sides<std::vector<std::vector<Index>>> groups) {
  Paired result;
  for (const Sides<Index>& items : pairing.pairs()) {
    auto& members = result.members.emplace_back();
    for (const Side side : both_sides) {
      if (items[side] != no_index) members[side] = std::move(groups[side][items[side]]);
      for (const Index entry : members[side]) {
        if (result.pair_of[side].size() <= entry) result.pair_of[side].resize(entry + 1);
        result.pair_of[side][entry] = result.members.size() - 1;
      }
    }
  }
  return result;
}

}  // namespace whittle
