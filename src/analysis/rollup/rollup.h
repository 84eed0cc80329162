#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/flow/frequencies.h"

namespace whittle {

/// `function` names inlined code and clones for their source function; `symbol` charges them to the symbol.
enum class GroupBy : uint8_t { function, symbol, file, line, object, process, thread, region, syscall, test_case };
constexpr auto group_names = std::to_array<std::string_view>(
    {"function", "symbol", "file", "line", "object", "process", "thread", "region", "syscall", "case"});

/// Fields that do not apply to the grouping keep their defaults.
struct RollupRow {
  std::string_view name;  ///< Points into the profile. By line, it is the costliest function on the line.
  Index function = no_index;
  Index file = no_index;
  Index object = no_index;
  uint32_t line = 0;
  Index process = no_index;
  Index thread = no_index;
  std::optional<Count> calls;  ///< A function's calls, a region's entries or a case's iterations, if known.
  /// Some of the function ran without being called, as inlined copies do, so `inclusive` is a lower bound.
  bool inclusive_at_least = false;
  Index costs = 0;                 ///< Its row of `self` and `inclusive`.
  std::optional<Count> runs;       ///< How often a line ran, or a function was entered. See `add_frequencies`.
  bool runs_are_inferred = false;  ///< Some are of inlined copies, which have no entry that could be counted.
};

/// The whole cost, divided one way.
struct Rollup {
  GroupBy by = GroupBy::function;
  std::vector<std::string> events;  ///< The profile's events; by system call, only "Sys".
  size_t order_event = Profile::default_event;
  std::vector<RollupRow> rows;  ///< Costliest first.
  CostTable self;
  std::optional<CostTable>
      inclusive;  ///< Present for functions and symbols with a call graph, and for lines with call sites.
  /// The other names of the rows that are functions or symbols, by `RollupRow::function`. They point into the profile.
  std::map<Index, std::vector<const Alias*>> aliases;

  [[nodiscard]] std::span<const Alias* const> aliases_of(const RollupRow& row) const;
};

struct RollupOptions {
  GroupBy by = GroupBy::function;
  size_t event = Profile::default_event;  ///< The event that orders the rows.
  bool order_by_inclusive = false;
  bool own_code_first = false;
  bool in_order = true;  ///< Off for a caller that shows few of the rows, and orders those with `put_in_order`.
};

Rollup roll_up(const Profile& profile, const RollupOptions& options = {});

/// Costliest first.
void put_in_order(std::span<RollupRow> rows, const CostTable& costs, size_t event);

/// For rows that are lines, functions or symbols. `frequencies` may be from before the costs were moved by `--blame`.
void add_frequencies(Rollup& rollup, const Profile& profile, const Frequencies& frequencies);
/// By function, with entries.
Rollup roll_up_with_frequencies(const Profile& profile);

/// What `RollupRow::calls` counts in this grouping.
std::string_view calls_heading(GroupBy by);

/// The cost of each frame's own instructions.
CostTable costs_by_frame(const Profile& profile);

/// A function's name without the suffix of a clone.
std::string_view source_name(const Profile& profile, Index function);

/// For each function, the first with the same source name, file and object: it stands for them all.
std::vector<Index> source_functions(const Profile& profile);

/// The column of an event that the user named. If the profile lacks it, throws `bad_input` with the events that there
/// are and the option that records this one.
size_t require_event(const Profile& profile, std::string_view name);

}  // namespace whittle
