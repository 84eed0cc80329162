#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "profile/cost_table.h"

namespace whittle {

enum class Engine : uint8_t { automatic, native, cachegrind };

struct CacheGeometry {
  uint32_t size_bytes = 0;
  uint32_t ways = 0;
  uint32_t line_bytes = 0;
  bool operator==(const CacheGeometry&) const = default;
};

/// Reads "32768,8,64", as Cachegrind's options have it. Throws `bad_input`, naming `option`, for a cache that cannot
/// be.
CacheGeometry parse_cache_geometry(std::string_view text, std::string_view option);
std::string to_string(const CacheGeometry& geometry);

/// What to run and how to count it: the options of `whittle run`, and the keys of a benchmark.
struct RunOptions {
  std::vector<std::string> command;
  Path executable;  ///< For the engines: the file that `command[0]` means. `measure` fills it in.
  Path directory;   ///< Empty for the current one.
  Engine engine = Engine::automatic;
  std::string cpu;  ///< Empty for the default model.

  bool hermetic = false;
  uint64_t seed = 0;
  std::vector<std::string> environment;  ///< NAME=VALUE, laid over the caller's or the clean one.

  std::vector<std::string> region_functions;
  bool wait_for_start = false;
  std::string process;  ///< Count only processes of this name.

  bool calls = false;
  bool cache_sim = false;
  bool branch_sim = false;
  CacheGeometry i1{32768, 8, 64};
  CacheGeometry d1{32768, 8, 64};
  CacheGeometry ll{8388608, 16, 64};

  bool keep_source = true;

  /// Descriptors for the program's standard streams.
  int input = 0;
  int output = 1;
  int errors = 2;

  /// With a timeout the command gets its own process group, which is killed when the time is up.
  std::optional<std::chrono::milliseconds> timeout;
  /// Called a few times a second during a long run, with the instructions counted so far.
  std::function<void(Count)> on_progress;
};

/// The options that shape the count, as they would be typed: "--hermetic", "--seed=1", "--region=parse".
std::vector<std::string> shaping_options(const RunOptions& options);

}  // namespace whittle
