#pragma once

#include <iterator>
#include <map>
#include <utility>

#include "base/address.h"

namespace whittle::engine {

/// A set of addresses, as ranges that neither overlap nor touch.
class RangeSet {
 public:
  /// From each range's beginning to its end.
  [[nodiscard]] const std::map<Address, Address>& ranges() const { return ranges_; }

  void add(Address begin, Address end) {
    remove(begin, end);
    if (auto above = ranges_.extract(end)) end = above.mapped();
    const auto next = ranges_.lower_bound(begin);
    const bool joins_below = next != ranges_.begin() && std::prev(next)->second == begin;
    ranges_[joins_below ? std::prev(next)->first : begin] = end;
  }

  void remove(Address begin, Address end) {
    if (begin >= end) return;
    split(begin);
    split(end);
    ranges_.erase(ranges_.lower_bound(begin), ranges_.lower_bound(end));
  }

 private:
  void split(Address address) {
    const auto next = ranges_.lower_bound(address);
    if (next == ranges_.begin()) return;
    Address& end = std::prev(next)->second;
    if (end > address) ranges_.emplace(address, std::exchange(end, address));
  }

  std::map<Address, Address> ranges_;
};

}  // namespace whittle::engine
