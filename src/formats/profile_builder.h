#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <deque>
#include <span>
#include <string_view>
#include <tuple>

#include "profile/profile.h"

namespace whittle {

/// Gathers the records of a foreign file into a profile, merging those that name the same place.
class ProfileBuilder {
 public:
  ProfileBuilder() = default;
  ProfileBuilder(const ProfileBuilder&) = delete;
  ProfileBuilder& operator=(const ProfileBuilder&) = delete;

  // Each returns the position of its argument in the profile, adding it if new. An unknown file or object has none.
  Index event(std::string_view name);
  Index object(std::string_view path);
  Index file(std::string_view path);
  Index function_name(std::string_view name);
  Index function(Index name, Index file, Index object);

  /// The costs to add to, valid until the next call.
  std::span<Count> costs_at(Index function, Index file, uint32_t line, uint64_t address);
  CallEdge& call(Index caller, Index callee);

  /// Cachegrind lists a function once for each file that was inlined into it; this makes them one function again.
  void join_inlined_parts();

  Profile finish() &&;

 private:
  struct Place {
    Index file;
    uint32_t line;
    uint64_t address;
    bool operator==(const Place&) const = default;
  };

  /// Hashes and compares sites by their place, so that a set of them takes five bytes an entry.
  struct ByPlace {
    using is_transparent = void;
    const ProfileBuilder* builder = nullptr;
    [[nodiscard]] static Place place(const Place& given) { return given; }
    [[nodiscard]] Place place(Index site) const;
    size_t operator()(const auto& key) const {
      const Place at = place(key);
      return absl::HashOf((uint64_t{at.file} << 32 | at.line) ^ (at.address << 20));
    }
    bool operator()(const auto& left, const auto& right) const { return place(left) == place(right); }
  };

  struct FunctionState {
    Index name;
    absl::flat_hash_set<Index, ByPlace, ByPlace> sites;
  };

  void find_misplaced_callees();
  void name_functions();

  Profile profile_;  // Site N has frame N. The sites themselves are made last, when the tables below are gone.
  std::vector<uint64_t> addresses_;  // By site, up to the last that has one.
  std::deque<std::string> names_;
  std::vector<FunctionState> functions_;
  absl::flat_hash_map<std::string, Index> object_by_path_;
  absl::flat_hash_map<std::string, Index> file_by_path_;
  absl::flat_hash_map<std::string_view, Index> name_by_text_;
  absl::flat_hash_map<std::tuple<Index, Index, Index>, Index> function_by_identity_;
  absl::flat_hash_map<std::pair<Index, Index>, Index> call_by_ends_;
};

}  // namespace whittle
