#include "base/invariant.h"

#include "engine/runtime/system/refusal.h"

namespace whittle {

void invariant_broken(std::string_view what) {
  engine::refuse(
      {"the engine broke an invariant (", what, "); please report this, and use --engine cachegrind meanwhile"});
}

}  // namespace whittle

// Static libraries may have been built with checks that report to the C library.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[noreturn, gnu::used]] void __stack_chk_fail() { whittle::invariant_broken("a stack was overwritten"); }
extern "C" [[noreturn, gnu::used]] void __assert_fail(const char* what, const char* /*file*/, unsigned /*line*/,
                                                      const char* /*function*/) noexcept {
  whittle::invariant_broken(what);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
