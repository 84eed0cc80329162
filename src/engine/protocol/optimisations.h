#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace whittle::protocol {

/// `WHITTLE_DISABLE` switches each of these off by name, and no count may change.
enum class Optimisation : uint8_t {
  speculation,        ///< Translate past the first branch.
  linking,            ///< Branch straight from one translation to another.
  spanning_tree,      ///< Derive most blocks' counts from their neighbours'.
  dead_flags,         ///< Count with one instruction where the flags are dead.
  dead_registers,     ///< Count through a register that is about to be overwritten.
  return_prediction,  ///< Keep calls and returns paired.
  short_jumps,        ///< Use two-byte jumps where the target is known to be near.
  huge_pages,         ///< Put the code cache and the simulated caches on huge pages.
  inline_hits,        ///< Find first-level hits without a call.
  sure_hits,          ///< Leave out the tests of accesses that others stand for.
  near_counters,      ///< Do without the GS prefix until a second thread starts.
  lasting_code,       ///< Clear the code cache only when much of it is dead.
  second_tier,        ///< Translate hot code again, from its own counts.
  patient_tiering,    ///< Do that only for code that has run often enough to repay it.
  profiled_tiering,   ///< Wait for counts at all. Without this, all code starts in the second tier, on made-up ones.
  inlining,           ///< In the second tier, copy small functions into their callers.
  guessed_targets,    ///< In the second tier, test for an indirect branch's usual targets first.
  guarded_code,       ///< Notice changes to generated code by protecting its pages.
  inline_calls,       ///< Follow the usual call and return of `--calls` without the trace.
  stored_code,        ///< Take translations from other processes and earlier runs.
  thrifty_storing,    ///< Translate a file's code for the store only when that is likely to pay.
};
constexpr auto optimisation_names = std::to_array<std::string_view>(
    {"speculation",  "linking",         "spanning-tree",    "dead-flags", "dead-registers",  "return-prediction",
     "short-jumps",  "huge-pages",      "inline-hits",      "sure-hits",  "near-counters",   "lasting-code",
     "second-tier",  "patient-tiering", "profiled-tiering", "inlining",   "guessed-targets", "guarded-code",
     "inline-calls", "stored-code",     "thrifty-storing"});
static_assert(optimisation_names.size() == static_cast<size_t>(Optimisation::thrifty_storing) + 1);

}  // namespace whittle::protocol
