#include "base/invariant.h"

#include <fmt/core.h>

#include <cstdlib>

namespace whittle {

void invariant_broken(std::string_view what) {
  fmt::print(stderr, "whittle broke an invariant ({}); please report this\n", what);
  std::abort();
}

}  // namespace whittle
