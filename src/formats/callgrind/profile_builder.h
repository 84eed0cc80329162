#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <span>
#include <string_view>
#include <tuple>

#include "formats/callgrind/row_finder.h"
#include "profile/profile.h"

namespace whittle {

/// Gathers the records of a foreign file into a profile, merging those that name the same place.
class ProfileBuilder {
 public:
  // Each returns the position of its argument in the profile, adding it if new. An unknown file or object has none.
  Index event(std::string_view name);
  Index object(std::string_view path);
  Index file(std::string_view path);
  Index function_name(std::string_view name);
  Index function(Index name, Index file, Index object);

  /// The costs to add to, valid until the next call.
  std::span<Count> costs_at(Index function, Index file, uint32_t line, FileAddress address);
  CallEdge& call(Index caller, Index callee);

  /// Cachegrind lists a function once for each file that was inlined into it; this makes them one function again.
  void join_inlined_parts();

  Profile finish() &&;

 private:
  /// What tells the sites of one function apart: a file and a line packed into one word, and an address.
  using SiteKey = std::pair<uint64_t, FileAddress>;

  struct FunctionName {
    std::string text;
    Index first_function = no_index;
  };

  struct FunctionState {
    Index name;
    uint32_t cost_records = 0;
  };

  [[nodiscard]] FileAddress address_of(Index site) const {
    return site < addresses_.size() ? addresses_[site] : FileAddress::unknown;
  }
  void find_misplaced_callees();
  void name_functions();

  Profile profile_;  // Site N has frame N. The sites themselves are made last, when the tables below are gone.
  std::vector<FileAddress> addresses_;  // The address of each site, up to the last that has one.
  std::deque<FunctionName> names_;
  std::vector<FunctionState> functions_;
  absl::flat_hash_map<std::string, Index> object_by_path_;
  absl::flat_hash_map<std::string, Index> file_by_path_;
  absl::flat_hash_map<std::string_view, Index> name_by_text_;
  // The functions that are not the first of their name, by name, file and object.
  absl::flat_hash_map<std::tuple<Index, Index, Index>, Index> later_namesakes_;
  RowFinder<SiteKey> sites_;
  RowFinder<Index> calls_;  // A caller's edges are found by their callee.
};

}  // namespace whittle
