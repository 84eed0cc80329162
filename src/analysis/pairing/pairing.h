#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace whittle {

enum Side : uint8_t { old_side, new_side };
constexpr std::array<Side, 2> both_sides{old_side, new_side};
constexpr Side opposite(Side side) { return side == old_side ? new_side : old_side; }

template <typename Item>
using Sides = std::array<Item, 2>;

/// Pairs the items of two sides in rounds, from the surest evidence to the weakest. A round sees only the items that
/// are still single, and treats both sides alike, so that swapping the sides swaps the result.
class Pairing {
 public:
  /// An empty key keeps the item out of the round.
  using Key = std::function<std::string(Side, Index)>;
  using Accept = std::function<bool(Index old_item, Index new_item)>;

  Pairing(size_t old_items, size_t new_items)
      : partners_{std::vector<Index>(old_items, no_index), std::vector<Index>(new_items, no_index)} {}

  [[nodiscard]] Index partner(Side side, Index item) const { return partners_[side][item]; }
  [[nodiscard]] bool is_single(Side side, Index item) const { return partner(side, item) == no_index; }
  void pair(Index old_item, Index new_item);

  /// The single items of both sides, in order, for each key that both sides have.
  [[nodiscard]] std::vector<Sides<std::vector<Index>>> groups(const Key& key) const;

  /// Pairs the items whose key is theirs alone on each side.
  void pair_unique(const Key& key, const Accept& accept = {});

  /// Pairs the items of each key that has as many on both sides, in the order of the numbers in their `name`.
  void pair_renumbered(const Key& key, const Key& name);

  /// Every pair, and every single item beside `no_index`.
  [[nodiscard]] std::vector<Sides<Index>> pairs() const;

 private:
  Sides<std::vector<Index>> partners_;
};

/// The pairs among one table of two profiles. Several entries may be one thing, as the clones of a function are.
struct Paired {
  std::vector<Sides<std::vector<Index>>> members;  ///< For each pair, its entries on each side, if any.
  Sides<std::vector<Index>> pair_of;               ///< For each entry, the number of its pair.

  /// The first entry of a pair on one side, or `no_index`.
  [[nodiscard]] Index first(Index pair, Side side) const {
    return members[pair][side].empty() ? no_index : members[pair][side].front();
  }
  /// `pair_of`, for an entry that may be `no_index`.
  [[nodiscard]] Index find(Side side, Index entry) const { return entry == no_index ? no_index : pair_of[side][entry]; }
};

/// A table's entries, grouped by identity in order of appearance.
std::vector<std::vector<Index>> group_entries(size_t entries, const std::function<std::string(Index)>& identity);

/// Numbers the pairs of `pairing`, whose items are the `groups`. An item that stayed single is a pair with one side
/// empty.
Paired collect_pairs(const Pairing& pairing, Sides<std::vector<std::vector<Index>>> groups);

}  // namespace whittle
