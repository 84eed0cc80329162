#include "analysis/pairing/pair_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace whittle {
namespace {

class LinePairer {
 public:
  LinePairer(const Sides<std::vector<RanLine>>& lines, const ProfilePair& profiles, const PairedFiles& files,
             const Paired& functions)
      : lines_(lines),
        profiles_(profiles),
        files_(files),
        functions_(functions),
        pairing_(lines[old_side].size(), lines[new_side].size()) {}

  Pairing pair() && {
    pair_aligned_lines();
    pair_lines_moved_with_their_function();
    pair_by_place_in_function();
    pairing_.pair_unique([&](Side side, Index item) {
      const RanLine& ran = lines_[side][item];
      return can_go_by_text(side, ran) ? "" : fmt::format("{}:{}", ran.file, ran.line);
    });
    return std::move(pairing_);
  }

 private:
  using Items = std::span<const Index>;

  /// Whether a line can be paired by its text. That must be known, and so must that of the file's other version, if
  /// there is one.
  [[nodiscard]] bool can_go_by_text(Side side, const RanLine& ran) const {
    const PairedText& text = files_.texts[ran.file];
    return text.lines[side].has(ran.line) && (text.alignment || files_.first(ran.file, opposite(side)) == no_index);
  }

  [[nodiscard]] Index find_new(Index file, int64_t line) const {
    const auto place = [](const RanLine& ran) { return std::pair<Index, int64_t>(ran.file, ran.line); };
    const std::vector<RanLine>& lines = lines_[new_side];
    const auto found = std::ranges::lower_bound(lines, std::pair(file, line), {}, place);
    return found != lines.end() && place(*found) == std::pair(file, line) ? found - lines.begin() : no_index;
  }

  void pair_aligned_lines() {
    for (Index item = 0; item < lines_[old_side].size(); ++item) {
      const RanLine& ran = lines_[old_side][item];
      const Index partner = find_new(ran.file, files_.texts[ran.file].counterpart(old_side, ran.line));
      if (partner != no_index) pairing_.pair(item, partner);
    }
  }

  /// Pairs the lines of a function that has moved to another file, or too far within its own for the alignment to
  /// follow.
  void pair_lines_moved_with_their_function() {
    const auto function_and_text = [&](Side side, Index item) {
      const RanLine& ran = lines_[side][item];
      const PairedText& text = files_.texts[ran.file];
      if (!can_go_by_text(side, ran) || text.counterpart(side, ran.line) != 0) return std::string();
      return fmt::format("{} {}", ran.function, without_blanks(text.lines[side][ran.line]));
    };
    for (Sides<std::vector<Index>>& group : pairing_.groups(function_and_text)) {
      // Lines come in the order of the pairs of files, which is the old side's order. Each side is put in its own
      // order, so that swapping the sides swaps the result.
      for (const Side side : both_sides) {
        std::ranges::stable_sort(group[side], {},
                                 [&](Index item) { return files_.first(lines_[side][item].file, side); });
      }
      const auto& [old_items, new_items] = group;
      for (size_t nth = 0; nth < std::min(old_items.size(), new_items.size()); ++nth) {
        pairing_.pair(old_items[nth], new_items[nth]);
      }
    }
  }

  /// Without source, the lines of a function are taken to have shifted together.
  void pair_by_place_in_function() {
    const auto function_and_file = [&](Side side, Index item) {
      const RanLine& ran = lines_[side][item];
      if (can_go_by_text(side, ran)) return std::string();
      const Index home = files_.find(side, profiles_[side]->functions[functions_.first(ran.function, side)].file);
      return fmt::format("{} {}", ran.function, ran.file == home ? no_index : ran.file);
    };
    for (const auto& [old_items, new_items] : pairing_.groups(function_and_file)) pair_shifted(old_items, new_items);
  }

  [[nodiscard]] int64_t shift(Index old_item, Index new_item) const {
    return int64_t{lines_[new_side][new_item].line} - lines_[old_side][old_item].line;
  }

  /// Pairs the lines at either end of a function that kept their cost. The lines between are moved by whichever shift
  /// pairs the most of them: none, the first line's or the last line's.
  void pair_shifted(Items old_items, Items new_items) {
    const int64_t first_shift = shift(old_items.front(), new_items.front());
    const int64_t last_shift = shift(old_items.back(), new_items.back());
    const auto pair_if_unchanged = [&](Index old_item, Index new_item, int64_t expected_shift) {
      const bool unchanged = shift(old_item, new_item) == expected_shift &&
                             lines_[old_side][old_item].cost == lines_[new_side][new_item].cost;
      if (unchanged) pairing_.pair(old_item, new_item);
      return unchanged;
    };
    const auto both_remain = [&] { return !old_items.empty() && !new_items.empty(); };
    while (both_remain() && pair_if_unchanged(old_items.front(), new_items.front(), first_shift)) {
      old_items = old_items.subspan(1);
      new_items = new_items.subspan(1);
    }
    while (both_remain() && pair_if_unchanged(old_items.back(), new_items.back(), last_shift)) {
      old_items = old_items.first(old_items.size() - 1);
      new_items = new_items.first(new_items.size() - 1);
    }

    std::vector<Sides<Index>> best;
    for (const int64_t candidate : {int64_t{0}, first_shift, last_shift}) {
      std::vector<Sides<Index>> met = pairs_at_shift(old_items, new_items, candidate);
      if (met.size() > best.size()) best = std::move(met);
    }
    for (const auto& [old_item, new_item] : best) pairing_.pair(old_item, new_item);
  }

  [[nodiscard]] std::vector<Sides<Index>> pairs_at_shift(Items old_items, Items new_items, int64_t wanted_shift) const {
    std::vector<Sides<Index>> met;
    for (size_t old_at = 0, new_at = 0; old_at < old_items.size() && new_at < new_items.size();) {
      const int64_t found_shift = shift(old_items[old_at], new_items[new_at]);
      if (found_shift == wanted_shift) met.push_back({old_items[old_at], new_items[new_at]});
      if (found_shift >= wanted_shift) ++old_at;
      if (found_shift <= wanted_shift) ++new_at;
    }
    return met;
  }

  const Sides<std::vector<RanLine>>& lines_;
  const ProfilePair& profiles_;
  const PairedFiles& files_;
  const Paired& functions_;
  Pairing pairing_;
};

}  // namespace

Pairing pair_lines(const Sides<std::vector<RanLine>>& lines, const ProfilePair& profiles, const PairedFiles& files,
                   const Paired& functions) {
  return LinePairer(lines, profiles, files, functions).pair();
}

}  // namespace whittle
