#pragma once

// What the launcher tells every runtime of a run.

#include <array>
#include <cstdint>
#include <string_view>

#include "engine/protocol/cpu_models.h"
#include "profile/events.h"

namespace whittle::protocol {

enum class Optimisation : uint8_t;  // In optimisations.h, so that a new one recompiles only the engine.

/// How the threads and processes of a hermetic run share time.
enum class Schedule : uint8_t {
  free,   ///< In parallel, with real waits.
  turns,  ///< One at a time, in an order that repeats.
  eager,  ///< The same, but a thread that is woken runs at once, and the clock is slower.
};

/// The kind of benchmark suite that the command is. A runtime never sees `automatic`.
enum class Harness : uint8_t { none, automatic, google_benchmark, catch2, criterion, go, pytest, codspeed };
constexpr auto harness_names = std::to_array<std::string_view>(
    {"none", "auto", "google-benchmark", "catch2", "criterion", "go", "pytest", "codspeed"});
static_assert(harness_names.size() == static_cast<size_t>(Harness::codspeed) + 1);

/// A benchmark's name is cut here.
constexpr size_t max_case_name_bytes = 1000;
using CaseName = std::array<char, 1024>;

struct CacheGeometry {
  uint32_t size_bytes = 0;
  uint32_t ways = 0;
  uint32_t line_bytes = 0;

  [[nodiscard]] constexpr uint32_t sets() const { return size_bytes / line_bytes / ways; }
  bool operator==(const CacheGeometry&) const = default;
};
constexpr CacheGeometry usual_first_level{32768, 8, 64};
constexpr CacheGeometry usual_last_level{8388608, 16, 64};

struct Settings {
  CpuModel cpu = default_cpu_model;  ///< The launcher lowers this where the host falls short.
  HostCpu host;                      ///< The launcher fills this in, since asking is slow in a virtual machine.
  bool hermetic = false;
  Schedule schedule = Schedule::free;
  uint32_t cpus = 1;  ///< How many processors a hermetic program sees.
  bool logs_switches = false;
  bool wait_for_start = false;
  Harness harness = Harness::none;
  uint32_t iterations = 10;        ///< Of each benchmark of a harness.
  bool script_functions = false;   ///< Interpreters are asked to name the functions of their scripts.
  bool poses_as_valgrind = false;  ///< `RUNNING_ON_VALGRIND` is 1.
  bool regions_toggle = false;     ///< A region turns counting on or off, as with Callgrind's `--toggle-collect`.
  bool collects_at_start = true;   ///< Callgrind's `--collect-atstart`.
  bool counts_children = true;     ///< Valgrind's `--trace-children`.
  bool calls = false;
  bool heap = false;
  bool string_work = false;
  bool scatter = false;  ///< The seed also chooses where code, heap and stack lie.
  bool cache_sim = false;
  bool branch_sim = false;
  std::array<bool, event_table.size()> recorded_events{};
  uint32_t disabled_optimisations = 0;  ///< One bit for each.
  uint64_t seed = 0;
  CacheGeometry i1 = usual_first_level;
  CacheGeometry d1 = usual_first_level;
  CacheGeometry ll = usual_last_level;
  std::array<char, 256> process{};   ///< The name of the processes to count; empty for all.
  std::array<char, 2048> regions{};  ///< The names given to `--region`, each ending with a NUL.
  CaseName only_case{};              ///< The one benchmark of a harness to count; empty for all.

  [[nodiscard]] constexpr bool uses(Optimisation optimisation) const {
    return (disabled_optimisations >> static_cast<unsigned>(optimisation) & 1) == 0;
  }
  [[nodiscard]] constexpr bool takes_turns() const { return schedule != Schedule::free; }
  [[nodiscard]] constexpr bool selects_regions() const { return regions[0] != '\0'; }
  /// The engine follows the harness's timer. CodSpeed's programs say by themselves when to count.
  [[nodiscard]] constexpr bool follows_timer() const {
    return harness != Harness::none && harness != Harness::codspeed;
  }
  bool operator==(const Settings&) const = default;
};

}  // namespace whittle::protocol
