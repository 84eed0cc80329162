#pragma once

#include <string>
#include <vector>

#include "analysis/diff/diff.h"
#include "report/html/page.h"

namespace whittle::html {

/// The page of `whittle diff --html`: one comparison, or one for each benchmark.
class DiffPage {
 public:
  /// The labels are what the user called the sides: files or revisions.
  DiffPage(std::string old_label, std::string new_label)
      : old_label_(std::move(old_label)), new_label_(std::move(new_label)) {}

  /// Adds one diff, and keeps no reference to its arguments. `benchmark` is empty for two plain profiles.
  void add(const std::string& benchmark, const Profile& before, const Profile& after, const ProfileDiff& diff);

  /// The warnings are for the whole page, and include those of the diffs.
  std::string render(const std::vector<std::string>& warnings);

 private:
  struct Benchmark {
    std::string name;
    Change total;
    Page::Part part;
  };

  std::string old_label_;
  std::string new_label_;
  std::vector<Benchmark> benchmarks_;
  Page page_;
};

}  // namespace whittle::html
