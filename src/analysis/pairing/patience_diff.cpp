// Bram Cohen's patience diff, with Myers's algorithm for what it leaves.
//
// The shortest edit script often matches a `}` of one function with that of another. A patience diff trusts rare
// items instead. For a stretch of both sequences it:
//
//   1. keeps the items with which both sides begin, and those with which both end;
//   2. finds the items that occur exactly once on each side, and keeps the longest series of them that is in the
//      same order on both: the anchors;
//   3. starts again between each two anchors, where items that were common before may now be unique.
//
//   old  a } b } c } x        a, b and c are unique, and b and c are in order. They become anchors.
//   new  y b } c } a }        Between them, } is kept by step 1.
//
// A stretch without anchors goes to Myers's search for the shortest script ("An O(ND) Difference Algorithm and Its
// Variations", 1986). Either method alone can take quadratic time, so each has a limit. With the limits, time and
// memory grow about in proportion to the input, and the only price is a script that may be longer than need be.

#include "analysis/pairing/patience_diff.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <optional>

namespace whittle {
namespace {

using Items = std::span<const uint64_t>;

/// How often step 3 may start again. Each time it may read every item once more.
constexpr int deepest_nesting = 8;
/// Myers's search takes time and memory as the square of this. A script of no more edits is a shortest one.
constexpr int most_edits_in_one_search = 512;

/// A position in each sequence.
struct Place {
  uint32_t in_old = 0;
  uint32_t in_new = 0;
};

/// The items that occur exactly once on each side, in the old side's order.
std::vector<Place> unique_items(Items before, Items after) {
  struct Occurrences {
    uint32_t old_count = 0;
    uint32_t new_count = 0;
    uint32_t last_in_new = 0;
  };
  absl::flat_hash_map<uint64_t, Occurrences> occurrences;
  for (const uint64_t item : before) ++occurrences[item].old_count;
  for (uint32_t in_new = 0; in_new < after.size(); ++in_new) {
    const auto found = occurrences.find(after[in_new]);
    if (found == occurrences.end()) continue;
    ++found->second.new_count;
    found->second.last_in_new = in_new;
  }
  std::vector<Place> unique;
  for (uint32_t in_old = 0; in_old < before.size(); ++in_old) {
    const Occurrences& item = occurrences[before[in_old]];
    if (item.old_count == 1 && item.new_count == 1) unique.push_back({in_old, item.last_in_new});
  }
  return unique;
}

/// The longest series of these places that ascends on the new side too, found by patience sorting.
std::vector<Place> longest_ascending(const std::vector<Place>& places) {
  if (places.empty()) return {};
  std::vector<uint32_t> ends;  // ends[n] indexes the lowest place that ends a series of n + 1.
  std::vector<uint32_t> previous(places.size());
  for (uint32_t index = 0; index < places.size(); ++index) {
    const auto end =
        std::ranges::partition_point(ends, [&](uint32_t other) { return places[other].in_new < places[index].in_new; });
    if (end != ends.begin()) previous[index] = *(end - 1);
    if (end == ends.end()) {
      ends.push_back(index);
    } else {
      *end = index;
    }
  }
  std::vector<Place> series;
  for (uint32_t index = ends.back(); series.size() < ends.size(); index = previous[index]) {
    series.push_back(places[index]);
  }
  std::ranges::reverse(series);
  return series;
}

/// One search by Myers's algorithm from the start of both sequences, of at most `most_edits_in_one_search` edits.
///
/// An edit removes an old item or adds a new one, and equal items are passed for free. For each number of edits, and
/// each way to split that number into removals and additions, the search records how far a script can get.
class EditSearch {
 public:
  EditSearch(Items before, Items after) : before_(before), after_(after) {
    furthest_.push_back({past_equal_items({0, 0})});
    while (!is_end(end()) && edits() < most_edits_in_one_search) allow_another_edit();
  }

  /// Where the best script gets to. That is the end of both sequences unless the edits ran out.
  [[nodiscard]] Place end() const { return *furthest_.back()[best_split()]; }

  /// The items that the best script passes for free, in order.
  [[nodiscard]] std::vector<Place> kept() const {
    std::vector<Place> kept;
    int removals = best_split();
    for (int count = edits(); count >= 0; --count) {
      const Edit last = count == 0 ? Edit{} : *last_edit(count, removals);
      for (Place place = *furthest_[count][removals]; place.in_old > last.leads_to.in_old;) {
        place = {place.in_old - 1, place.in_new - 1};
        kept.push_back(place);
      }
      if (last.is_removal) --removals;
    }
    std::ranges::reverse(kept);
    return kept;
  }

 private:
  struct Edit {
    Place leads_to;
    bool is_removal = false;
  };

  [[nodiscard]] int edits() const { return static_cast<int>(furthest_.size()) - 1; }
  [[nodiscard]] bool is_end(Place place) const {
    return place.in_old == before_.size() && place.in_new == after_.size();
  }

  [[nodiscard]] Place past_equal_items(Place place) const {
    const auto differing = std::ranges::mismatch(before_.subspan(place.in_old), after_.subspan(place.in_new));
    return {static_cast<uint32_t>(differing.in1 - before_.begin()),
            static_cast<uint32_t>(differing.in2 - after_.begin())};
  }

  /// The last edit of the best script of `count` edits with that many removals, if the sequences have room for one.
  [[nodiscard]] std::optional<Edit> last_edit(int count, int removals) const {
    const std::vector<std::optional<Place>>& shorter = furthest_[count - 1];
    std::optional<Edit> best;
    if (removals > 0) {
      const std::optional<Place>& from = shorter[removals - 1];
      if (from && from->in_old < before_.size()) best = Edit{{from->in_old + 1, from->in_new}, true};
    }
    if (removals < count) {
      const std::optional<Place>& from = shorter[removals];
      if (from && from->in_new < after_.size() && (!best || from->in_old >= best->leads_to.in_old)) {
        best = Edit{{from->in_old, from->in_new + 1}, false};
      }
    }
    return best;
  }

  void allow_another_edit() {
    const int count = edits() + 1;
    std::vector<std::optional<Place>> row(count + 1);
    for (int removals = 0; removals <= count; ++removals) {
      if (const std::optional<Edit> edit = last_edit(count, removals)) row[removals] = past_equal_items(edit->leads_to);
    }
    furthest_.push_back(std::move(row));
  }

  /// The number of removals in the script that has got past the most items.
  [[nodiscard]] int best_split() const {
    const auto passed = [](const std::optional<Place>& place) { return place ? place->in_old + place->in_new : 0; };
    return static_cast<int>(std::ranges::max_element(furthest_.back(), {}, passed) - furthest_.back().begin());
  }

  Items before_;
  Items after_;
  std::vector<std::vector<std::optional<Place>>> furthest_;  // By the number of edits, then that of removals.
};

/// The items of one side that the other side has too. No others can be kept, so searching them would waste edits.
struct SharedItems {
  SharedItems(Items side, Items other_side) {
    const absl::flat_hash_set<uint64_t> others(other_side.begin(), other_side.end());
    for (uint32_t position = 0; position < side.size(); ++position) {
      if (!others.contains(side[position])) continue;
      items.push_back(side[position]);
      positions.push_back(position);
    }
  }

  std::vector<uint64_t> items;
  std::vector<uint32_t> positions;
};

/// Is told of the items that are kept, in order, and makes a hunk of whatever lies between two of them.
class HunkList {
 public:
  void keep(Place place) {
    skip_to(place);
    next_ = {place.in_old + 1, place.in_new + 1};
  }

  std::vector<Hunk> finish(Place end) && {
    skip_to(end);
    return std::move(hunks_);
  }

 private:
  void skip_to(Place place) {
    const Hunk hunk{next_.in_old, place.in_old - next_.in_old, next_.in_new, place.in_new - next_.in_new};
    if (hunk.old_count != 0 || hunk.new_count != 0) hunks_.push_back(hunk);
  }

  Place next_;
  std::vector<Hunk> hunks_;
};

class PatienceDiff {
 public:
  PatienceDiff(Items before, Items after) : before_(before), after_(after) {}

  std::vector<Hunk> hunks() && {
    const Place end{static_cast<uint32_t>(before_.size()), static_cast<uint32_t>(after_.size())};
    align({0, 0}, end, 0);
    return std::move(hunks_).finish(end);
  }

 private:
  [[nodiscard]] Items old_items(Place start, Place end) const {
    return before_.subspan(start.in_old, end.in_old - start.in_old);
  }
  [[nodiscard]] Items new_items(Place start, Place end) const {
    return after_.subspan(start.in_new, end.in_new - start.in_new);
  }

  void align(Place start, Place end, int nesting) {
    const auto has_both_sides = [](Place from, Place to) { return from.in_old < to.in_old && from.in_new < to.in_new; };
    while (has_both_sides(start, end) && before_[start.in_old] == after_[start.in_new]) {
      hunks_.keep(start);
      start = {start.in_old + 1, start.in_new + 1};
    }
    Place tail = end;
    while (has_both_sides(start, tail) && before_[tail.in_old - 1] == after_[tail.in_new - 1]) {
      tail = {tail.in_old - 1, tail.in_new - 1};
    }
    if (has_both_sides(start, tail)) align_by_anchors(start, tail, nesting);
    for (; has_both_sides(tail, end); tail = {tail.in_old + 1, tail.in_new + 1}) hunks_.keep(tail);
  }

  void align_by_anchors(Place start, Place end, int nesting) {
    if (nesting == deepest_nesting) return align_by_search(start, end);
    const std::vector<Place> anchors = longest_ascending(unique_items(old_items(start, end), new_items(start, end)));
    if (anchors.empty()) return align_by_search(start, end);
    Place next = start;
    for (const Place offset : anchors) {
      const Place anchor{start.in_old + offset.in_old, start.in_new + offset.in_new};
      align(next, anchor, nesting + 1);
      hunks_.keep(anchor);
      next = {anchor.in_old + 1, anchor.in_new + 1};
    }
    align(next, end, nesting + 1);
  }

  /// Where one search runs out of edits, the next goes on from the furthest place that it reached.
  void align_by_search(Place start, Place end) {
    const SharedItems old_side(old_items(start, end), new_items(start, end));
    const SharedItems new_side(new_items(start, end), old_items(start, end));
    for (Place done; done.in_old < old_side.items.size() && done.in_new < new_side.items.size();) {
      const EditSearch search(Items(old_side.items).subspan(done.in_old), Items(new_side.items).subspan(done.in_new));
      for (const Place place : search.kept()) {
        hunks_.keep({start.in_old + old_side.positions[done.in_old + place.in_old],
                     start.in_new + new_side.positions[done.in_new + place.in_new]});
      }
      done = {done.in_old + search.end().in_old, done.in_new + search.end().in_new};
    }
  }

  Items before_;
  Items after_;
  HunkList hunks_;
};

}  // namespace

std::vector<Hunk> patience_diff(std::span<const uint64_t> before, std::span<const uint64_t> after) {
  return PatienceDiff(before, after).hunks();
}

}  // namespace whittle
