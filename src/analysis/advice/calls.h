#pragma once

// The calls that the user's code made, and what they cost.
//
// Every profile has the exact count of each call instruction, and the instruction names its callee unless it goes
// through a pointer. What the call cost is on record only with `--calls`. Otherwise each call is taken to cost its
// callee's mean, as gprof does.

#include <absl/container/flat_hash_map.h>

#include <cmath>

#include "analysis/advice/code.h"

namespace whittle {

struct Call {
  Index site = no_index;
  Count calls = 0;
  const CodeSymbol* callee = nullptr;  ///< Beyond any PLT stub. Null if it is unknown, or not always the same.
  const CodeSymbol* stub = nullptr;
  std::string_view name;  ///< The callee's, as the source has it: `memcpy` for any of its variants.
};

class Calls {
 public:
  explicit Calls(const Code& code);

  /// Tail calls too. In order of site.
  [[nodiscard]] std::span<const Call> of_own_code() const { return of_own_code_; }
  /// Those of them that go to one of these library functions.
  [[nodiscard]] std::vector<Call> to_library(std::span<const std::string_view> names) const;
  [[nodiscard]] bool goes_to_library(const Call& call, std::span<const std::string_view> names) const;
  /// Nothing for an instruction that is no call and does not leave its function.
  [[nodiscard]] std::optional<Call> at(Index site) const;
  [[nodiscard]] bool is_stub(const CodeSymbol& symbol) const;

  [[nodiscard]] bool has_exact_costs() const { return !recorded_.empty(); }
  /// The mean of all that one of these calls runs: its stub, its callee, and what that calls.
  [[nodiscard]] double inside(const Call& call) const;
  /// Those that all of these calls led to. Nothing without `--calls`.
  [[nodiscard]] std::optional<Count> system_calls_of(const Call& call) const;
  /// The caller's instructions that are there only to make one call: itself, and the moves of arguments and result.
  [[nodiscard]] Count glue(Index site) const;
  /// Both, for all of these calls.
  [[nodiscard]] Count whole_cost(const Call& call) const;

 private:
  struct Recorded {
    const CodeSymbol* callee = nullptr;
    const CodeSymbol* stub = nullptr;
    int callees = 0;
    Count cost = 0;
    Count system_calls = 0;
  };

  void index_names();
  void read_recorded_calls();
  [[nodiscard]] std::string_view plain_name(const CodeSymbol& symbol) const;
  [[nodiscard]] double mean_cost(const CodeSymbol& symbol, int depth) const;
  [[nodiscard]] double estimate(const Call& call, int depth) const;

  const Code& code_;
  absl::flat_hash_map<std::string_view, const CodeSymbol*> by_name_;
  absl::flat_hash_map<Index, Recorded> recorded_;
  std::vector<Call> of_own_code_;
  mutable absl::flat_hash_map<const CodeSymbol*, double> mean_costs_;
};

/// `calls` times a mean cost, as a count.
inline Count times(Count calls, double mean) {
  constexpr double most = 0x1p62;
  return static_cast<Count>(std::clamp(std::round(static_cast<double>(calls) * mean), 0.0, most));
}

inline double mean_of(Count sum, Count number) {
  return number <= 0 ? 0 : static_cast<double>(sum) / static_cast<double>(number);
}

}  // namespace whittle
