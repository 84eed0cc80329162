#pragma once

// The processor that the program sees. Libraries choose their code by what it says, so it must not be the host's.

#include <array>
#include <cstdint>

#include "engine/raw_counts.h"

namespace whittle::engine {

struct CpuidAnswer {
  uint32_t eax, ebx, ecx, edx;
};

/// What the host can do. Asking it is slow in a virtual machine, so only a run's first process does.
struct HostCpu {
  raw::CpuModel best_model;
  uint64_t vector_state;  ///< The parts that XSAVE handles and a signal frame keeps; 0 without XSAVE.
};

HostCpu examine_host();
void use_cpu(raw::CpuModel model, const HostCpu& host);
const HostCpu& host_cpu();

CpuidAnswer model_cpuid(uint32_t leaf, uint32_t subleaf);
uint64_t model_xcr0();
/// See `Glue::vector_state_masks`.
const uint8_t* vector_state_masks();

}  // namespace whittle::engine
