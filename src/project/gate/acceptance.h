#pragma once

// The commit trailer that accepts an intended rise:
//
//   Whittle-Accept: BENCHMARK|all [size|EVENT] [LIMIT] [(reason)]

#include <optional>
#include <string>
#include <vector>

#include "project/config/config.h"
#include "workspace/git.h"

namespace whittle {

constexpr std::string_view accept_trailer = "Whittle-Accept";
constexpr std::string_view every_benchmark = "all";
constexpr std::string_view size_in_trailers = "size";

struct Acceptance {
  std::string commit;
  std::string benchmark;       ///< A name, or `every_benchmark`.
  std::string what;            ///< "size" or an event; empty for instructions or, with no limit either, for everything.
  std::optional<Limit> limit;  ///< What it allows on top of the budget; by default, any rise.
};

/// A trailer that cannot be read accepts nothing, and adds to `warnings`.
std::vector<Acceptance> parse_acceptances(const std::vector<Trailer>& trailers,
                                          const std::vector<std::string>& benchmarks,
                                          std::vector<std::string>& warnings);

}  // namespace whittle
