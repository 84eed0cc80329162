#pragma once

#include <map>
#include <set>

#include "engine/launcher/job.h"
#include "measure/region_search.h"
#include "measure/run_options.h"
#include "profile/profile.h"
#include "symbols/naming/find_function.h"

namespace whittle {

/// Finds, in each file that the program maps, the functions that the run's options need to know of.
class FunctionStarts : public launcher::FunctionFinder {
 public:
  explicit FunctionStarts(const RunOptions& options) : options_(options) {}

  std::vector<protocol::FunctionStart> functions_of(const std::string& path) override;
  void file_is_out_of_sight(const std::string& path) override;

  [[nodiscard]] std::set<std::string> warnings() const;
  [[nodiscard]] bool may_have_missed_a_region() const;
  /// A warning for each object that was counted, and whose allocations `--heap` could not see.
  [[nodiscard]] std::set<std::string> missed_allocators(const Profile& profile) const;
  /// Why a function of this name may have run unnoticed.
  [[nodiscard]] std::set<std::string> blind_spots(const std::string& name) const;

 private:
  /// What the search of all files for one name has left open.
  struct Search {
    bool found_code = false;
    std::set<std::string> hidden_copies;   ///< Warnings of lost debug information, which may hold inlined copies.
    std::set<std::string> hidden_symbols;  ///< The same for lost debug files, which may hold the function's symbol.

    /// A name with no code is a region of whittle.h, which needs no debug information.
    [[nodiscard]] bool is_in_doubt() const { return found_code && !hidden_copies.empty(); }
  };

  void note_gaps(const std::string& name, const FoundFunction& found, const std::string& path);

  void add_heap_functions(const std::string& path, std::map<FileAddress, protocol::FunctionStart>& starts);
  /// Returns false for a file with goroutines that cannot be followed.
  bool add_go_runtime(const std::string& path, std::map<FileAddress, protocol::FunctionStart>& starts);

  const RunOptions& options_;
  RegionSearch regions_;
  std::map<std::string, std::string> hidden_allocators_;  ///< A warning, by path.
  std::set<std::string> warnings_;
  std::set<std::string> files_out_of_sight_;  ///< A warning for each.
  std::map<std::string, Search> searches_;
};

}  // namespace whittle
