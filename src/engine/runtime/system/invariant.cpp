#include "base/invariant.h"

#include "engine/runtime/system/refusal.h"

namespace whittle {

void invariant_broken(std::string_view what) {
  engine::refuse(
      {"the engine broke an invariant (", what, "); please report this, and use --engine cachegrind meanwhile"});
}

}  // namespace whittle
