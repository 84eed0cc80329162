#pragma once

// The stand-in vDSO: the runtime builds it, and the launcher names its functions.

#include <array>
#include <cstdint>
#include <string_view>

#include "base/address.h"

namespace whittle::protocol {

/// Each function is one system call, which does not count as one.
struct VdsoFunction {
  std::string_view name;
  uint32_t system_call;
};
constexpr std::array<VdsoFunction, 5> vdso_functions = {{{"__vdso_clock_gettime", 228},
                                                         {"__vdso_gettimeofday", 96},
                                                         {"__vdso_time", 201},
                                                         {"__vdso_getcpu", 309},
                                                         {"__vdso_clock_getres", 229}}};
constexpr std::string_view vdso_path = "[vdso]";
constexpr uint64_t vdso_function_bytes = 16;
constexpr FileAddress vdso_function_address(size_t function) {
  return FileAddress{0x800} + (function * vdso_function_bytes);
}

}  // namespace whittle::protocol
