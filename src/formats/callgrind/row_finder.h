#pragma once

#include <absl/container/flat_hash_map.h>

#include <utility>
#include <vector>

#include "profile/profile.h"

namespace whittle {

/// Finds the row of a growing table that a function already has for a key.
///
/// Most producers list each function once, so only the current function's rows need to be found again, in a map small
/// enough to stay in the cache. A function that comes back, as in Xdebug's files, is indexed for good.
template <typename Key>
class RowFinder {
 public:
  /// Returns `next_row` for a new key, and the caller then appends that row. `key_of` gives the key of an earlier row.
  Index find(Index function, const Key& key, Index next_row, const auto& key_of) {
    if (function == function_ && key == last_key_) return last_row_;
    if (function != function_) enter(function, next_row, key_of);
    last_key_ = key;
    if (came_back_) {
      last_row_ = lasting_rows_.try_emplace({function, key}, next_row).first->second;
    } else {
      const auto [entry, added] = current_rows_.try_emplace(key, next_row);
      if (added) ++first_visits_[function].rows;
      last_row_ = entry->second;
    }
    return last_row_;
  }

 private:
  /// The rows that a function got when it was first listed. They follow each other, so they can be indexed later.
  struct FirstVisit {
    Index start = no_index;
    Index rows = 0;  ///< How many of them are not yet in `lasting_rows_`.
  };

  void enter(Index function, Index next_row, const auto& key_of) {
    function_ = function;
    if (first_visits_.size() <= function) first_visits_.resize(function + 1);
    FirstVisit& visit = first_visits_[function];
    came_back_ = visit.start != no_index;
    if (!came_back_) visit.start = next_row;
    for (; visit.rows > 0; --visit.rows) {
      const Index row = visit.start + visit.rows - 1;
      lasting_rows_.try_emplace({function, key_of(row)}, row);
    }
    current_rows_.clear();
  }

  Index function_ = no_index;
  bool came_back_ = false;
  Key last_key_{};
  Index last_row_ = no_index;
  std::vector<FirstVisit> first_visits_;  // By function.
  absl::flat_hash_map<Key, Index> current_rows_;
  absl::flat_hash_map<std::pair<Index, Key>, Index> lasting_rows_;
};

}  // namespace whittle
