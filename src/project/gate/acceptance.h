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

struct Acceptance {
  std::string commit;
  std::string benchmark;       ///< Or "all".
  std::string what;            ///< "size" or an event; empty for instructions or, with no limit either, for everything.
  std::optional<Limit> limit;  ///< On top of the budget.
};

/// The trailers of the commits after `base`. One that cannot be read accepts nothing, and adds to `warnings`.
std::vector<Acceptance> read_acceptances(const Repository& repository, const std::string& base,
                                         const std::vector<std::string>& benchmarks,
                                         std::vector<std::string>& warnings);

}  // namespace whittle
