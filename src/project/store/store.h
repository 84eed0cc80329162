#pragma once

// Results as plain files, with no index to fall out of step:
//
//   store/v1/BENCHMARK-CONDITIONS/REVISION.whittle     the profile, for line diffs
//                                 REVISION.functions   cost by function, for the steps of a history
//                                 REVISION.json        the result
//
// Each file appears in one step, and the result last. So a kill loses only the run in progress, writers need no lock,
// and copying one store over another merges them.

#include <functional>
#include <optional>
#include <string>

#include "project/store/disk.h"
#include "project/store/result_file.h"

namespace whittle {

struct StoreKey {
  std::string conditions;
  std::string revision;
};

class Store {
 public:
  Store(Disk& disk, Path folder) : disk_(&disk), folder_(std::move(folder)) {}
  /// The store on the real disk in WHITTLE_STORE, or else in `.whittle/store` under `root`.
  static Store of_project(const Path& root);

  /// Each is nothing where its file is missing or damaged.
  [[nodiscard]] std::optional<Result> result(const StoreKey& key) const;
  [[nodiscard]] std::optional<Profile> profile(const StoreKey& key) const;
  [[nodiscard]] std::optional<FunctionCosts> function_costs(const StoreKey& key) const;

  /// Creates the store; throws now what `put` would throw after a long build.
  void prepare() const;
  void put(const StoreKey& key, const Result& result, const std::optional<Profile>& profile) const;

  /// Waits until no other process or thread holds `name`, so that they do not do the same work side by side.
  [[nodiscard]] Descriptor claim(const std::string& name) const;

  struct Merged {
    size_t added = 0;
    size_t known = 0;
    size_t damaged = 0;
  };
  /// Adds the results of the store in `folder`, or in its `.whittle`. A success replaces a failure; nothing else does.
  Merged merge(const Path& folder) const;

  struct Pruned {
    size_t removed = 0;
    size_t kept = 0;
    uintmax_t freed_bytes = 0;
  };
  /// Removes the results that `keep` refuses, and what killed writers left behind.
  Pruned prune(const std::function<bool(const std::string& revision)>& keep) const;

  [[nodiscard]] const Path& folder() const { return folder_; }

 private:
  [[nodiscard]] Path file(const StoreKey& key, std::string_view extension) const;
  [[nodiscard]] std::vector<StoreKey> keys() const;
  [[nodiscard]] std::vector<Path> entries_of(const Path& folder) const;
  [[nodiscard]] bool is_abandoned(const Path& file) const;

  Disk* disk_;
  Path folder_;
};

}  // namespace whittle
