#pragma once

// The processor that the program sees. Libraries choose their code by what it says, so it must not be the host's.

#include <array>
#include <cstdint>

#include "engine/protocol/arena.h"
#include "engine/protocol/records.h"
#include "engine/protocol/vdso.h"

namespace whittle::engine {

struct CpuidAnswer {
  uint32_t eax, ebx, ecx, edx;
};

using protocol::HostCpu;

void use_cpu(protocol::CpuModel model, const HostCpu& host);
const HostCpu& host_cpu();

CpuidAnswer model_cpuid(uint32_t leaf, uint32_t subleaf);
uint64_t model_xcr0();
/// See `Glue::vector_state_masks`.
const uint8_t* vector_state_masks();

}  // namespace whittle::engine
