#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace whittle {

enum class Status : uint8_t { ok, build_failed, run_failed, timeout };

/// "ok", "build-failed", "run-failed" or "timeout".
std::string_view status_name(Status status);

/// How one program or library was compiled.
struct Compilation {
  std::vector<std::string> producers;  ///< Compiler and flags of the code that ran, from the debug information.
  std::vector<std::string> comments;   ///< The compilers that signed its `.comment` section, which outlives `strip`.
  bool operator==(const Compilation&) const = default;
};
/// The key is a name that survives a new version: "libsqlite3", or empty for the program.
using Compilations = std::map<std::string, Compilation>;

struct CaseResult {
  Count iterations = 1;
  Costs totals;  ///< For the first of the result's events: a case has no `Peak`.
  std::vector<Costs> totals_by_seed;
  bool operator==(const CaseResult&) const = default;
};

/// What is kept of one benchmark on one build, beside its profile. Small, since a history reads thousands.
struct Result {
  Status status = Status::ok;
  std::string failure;     ///< What went wrong on the first line, then the end of the log.
  int64_t timeout_ms = 0;  ///< The limit that was reached, if one was.

  std::vector<std::string> events;
  Costs totals;                       ///< Under several seeds, those of the median run.
  std::vector<Costs> totals_by_seed;  ///< Empty for a single seed.
  std::optional<LoadedSizes> size;    ///< The size of the artifacts together, or else of the program.
  std::string output_hash;
  std::map<std::string, CaseResult> cases;  ///< By name, as valid UTF-8.

  Compilations compilations;  ///< Those of everything that ran, except libc and the loader.
  /// The programs and libraries that ran but were not built with it: content hash by path.
  std::map<std::string, std::string> outside_files;

  [[nodiscard]] bool ok() const { return status == Status::ok; }
  /// Nothing for a failure, or for an event that was not counted.
  [[nodiscard]] std::optional<Count> total(std::string_view event) const;
  [[nodiscard]] std::string_view failure_headline() const;

  // These two give only events and totals.
  /// For so many iterations. It is a failure where the run was one, or had no such case. Those of `inner` that it had
  /// are counted in.
  [[nodiscard]] Result of_case(const std::string& name, const std::set<std::string>& inner = {},
                               Count iterations = 1) const;
  [[nodiscard]] Result without_cases(const std::set<std::string>& names) const;

  bool operator==(const Result&) const = default;
};

/// The events, the totals and the cases.
Result result_of(const Profile& profile);

/// The size that budgets and charts use: what the file brings into memory.
inline Count loaded_bytes(const LoadedSizes& size) { return size.text + size.data; }

}  // namespace whittle
