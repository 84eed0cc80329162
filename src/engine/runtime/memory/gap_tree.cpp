#include "engine/runtime/memory/gap_tree.h"

#include <algorithm>
#include <utility>

#include "engine/runtime/system/kernel.h"

namespace whittle::engine {

/// Gaps neither overlap nor touch.
struct GapTree::Gap {
  Address begin;
  Address end;
  Tree lower;
  Tree higher;
  // Of any gap in the subtree. The second counts only from a huge page's boundary.
  uint64_t most_room = 0;
  uint64_t most_huge_room = 0;

  /// Null for an empty range.
  static Tree make(Address begin, Address end) {
    return begin < end ? updated(std::make_unique<Gap>(Gap{begin, end})) : nullptr;
  }

  [[nodiscard]] uint64_t priority() const {
    const uint64_t mixed = value(begin) * 0x9e37'79b9'7f4a'7c15;
    return (mixed ^ (mixed >> 32)) * 0xbf58'476d'1ce4'e5b9;
  }

  static Tree updated(Tree tree) {
    tree->most_room = tree->end - tree->begin;
    tree->most_huge_room = tree->end - std::min(tree->end, align_up(tree->begin, huge_page_bytes));
    for (const Gap* child : {tree->lower.get(), tree->higher.get()}) {
      if (child == nullptr) continue;
      tree->most_room = std::max(tree->most_room, child->most_room);
      tree->most_huge_room = std::max(tree->most_huge_room, child->most_huge_room);
    }
    return tree;
  }

  /// Returns the gaps that begin below `address`, and the others.
  static std::pair<Tree, Tree> split(Tree tree, Address address) {
    if (tree == nullptr) return {};
    const bool is_below = tree->begin < address;
    Tree& child = is_below ? tree->higher : tree->lower;
    auto [below, above] = split(std::move(child), address);
    child = std::move(is_below ? below : above);
    (is_below ? below : above) = updated(std::move(tree));
    return {std::move(below), std::move(above)};
  }

  static Tree join(Tree below, Tree above) {
    if (below == nullptr) return above;
    if (above == nullptr) return below;
    if (below->priority() > above->priority()) {
      below->higher = join(std::move(below->higher), std::move(above));
      return updated(std::move(below));
    }
    above->lower = join(std::move(below), std::move(above->lower));
    return updated(std::move(above));
  }

  [[nodiscard]] std::optional<Address> own_place(const Wish& wish, bool highest) const {
    const Address first = align_up(std::max(begin, wish.floor), wish.alignment);
    const Address limit = std::min(end, wish.ceiling);
    if (first > limit || limit - first < wish.size) return std::nullopt;
    return highest ? align_down(limit - wish.size, wish.alignment) : first;
  }

  static std::optional<Address> search(const Gap* gap, const Wish& wish, bool highest) {
    if (gap == nullptr) return std::nullopt;
    if ((wish.alignment >= huge_page_bytes ? gap->most_huge_room : gap->most_room) < wish.size) return std::nullopt;
    const Gap* below = gap->begin > wish.floor ? gap->lower.get() : nullptr;
    const Gap* above = gap->end < wish.ceiling ? gap->higher.get() : nullptr;
    if (const auto place = search(highest ? above : below, wish, highest)) return place;
    if (const auto place = gap->own_place(wish, highest)) return place;
    return search(highest ? below : above, wish, highest);
  }
};

GapTree::GapTree(Address end) : root_(Gap::make(Address::null, end)) {}
GapTree::~GapTree() = default;

std::optional<Address> GapTree::lowest_place(const Wish& wish) const { return Gap::search(root_.get(), wish, false); }
std::optional<Address> GapTree::highest_place(const Wish& wish) const { return Gap::search(root_.get(), wish, true); }

const GapTree::Gap* GapTree::gap_holding(Address address) const {
  const Gap* gap = root_.get();
  while (gap != nullptr && (address < gap->begin || address >= gap->end)) {
    gap = (address < gap->begin ? gap->lower : gap->higher).get();
  }
  return gap;
}

// Every gap that overlaps or touches the range is cut out, and one or two new ones take their place.
void GapTree::mark(Address begin, Address end, bool is_free) {
  if (begin >= end) return;
  const Gap* before = gap_holding(begin - 1);
  const Gap* after = gap_holding(end);
  const Address outer_begin = before != nullptr ? before->begin : begin;
  const Address outer_end = after != nullptr ? after->end : end;
  auto [below, rest] = Gap::split(std::move(root_), outer_begin);
  Tree above = Gap::split(std::move(rest), outer_end).second;
  Tree middle =
      is_free ? Gap::make(outer_begin, outer_end) : Gap::join(Gap::make(outer_begin, begin), Gap::make(end, outer_end));
  root_ = Gap::join(Gap::join(std::move(below), std::move(middle)), std::move(above));
}

}  // namespace whittle::engine
