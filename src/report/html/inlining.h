#pragma once

#include <map>
#include <span>
#include <utility>

#include "report/html/page.h"

namespace whittle::html {

/// Which functions were inlined into which, for web/ui/inlining.js. Stacks know only symbols while tables list source
/// functions, and this joins the two. Its columns of cost are those of the page's `FlameTree`.
class Inlining {
 public:
  explicit Inlining(size_t columns) : columns_(columns) {}

  /// The arguments are those of `FlameTree::add`.
  void add(const Profile& profile, std::span<const Index> function_of, std::span<const size_t> events,
           size_t first_column = 0);

  void write(JsonWriter& json) const;

 private:
  size_t columns_;
  /// The self cost of an inlined function within a holder, by the page's numbers for the holder and for it.
  std::map<std::pair<Index, Index>, Costs> copies_;
};

}  // namespace whittle::html
