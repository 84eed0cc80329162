#pragma once

// What the program's `cpuid` and `xgetbv` answer, for the models of protocol/cpu_models.h.

#include <cstdint>

namespace whittle::engine {

struct CpuidAnswer {
  uint32_t eax, ebx, ecx, edx;
};

CpuidAnswer shown_cpuid(uint32_t leaf, uint32_t subleaf);
uint64_t shown_xcr0();

}  // namespace whittle::engine
