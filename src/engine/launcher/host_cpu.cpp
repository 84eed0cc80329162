#include "engine/launcher/host_cpu.h"

#include <cpuid.h>

namespace whittle::launcher {

protocol::HostCpu examine_host() {
  constexpr uint64_t up_to_avx512 = 0xe7;
  uint32_t unused = 0;
  uint32_t leaf_1_ecx = 0;
  uint32_t leaf_7_ebx = 0;
  uint32_t extended_ecx = 0;
  __cpuid(1, unused, unused, leaf_1_ecx, unused);
  __get_cpuid_count(7, 0, &unused, &leaf_7_ebx, &unused, &unused);
  __cpuid(0x8000'0001, unused, unused, extended_ecx, unused);

  uint32_t xcr0 = 0;
  if ((leaf_1_ecx & bit_OSXSAVE) != 0) asm volatile("xgetbv" : "=a"(xcr0) : "c"(0) : "edx");
  return {{leaf_1_ecx, leaf_7_ebx, extended_ecx}, xcr0 & up_to_avx512};
}

}  // namespace whittle::launcher
