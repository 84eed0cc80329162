#include "engine/runtime/system/cpu_model.h"

#include <cpuid.h>

#include <bit>
#include <cstring>
#include <string_view>

#include "engine/runtime/system/settings.h"

namespace whittle::engine {
namespace {

using protocol::CpuModel;
using enum protocol::FeatureWord;

constexpr uint32_t leaf_1_edx = 0x078b'fbff;    // The x86-64 baseline, without hyper-threading.
constexpr uint32_t extended_edx = 0x2810'0800;  // SYSCALL, NX, RDTSCP, long mode.

const protocol::CpuModelRow& cpu_model() { return row_of(settings().cpu); }
uint32_t features(protocol::FeatureWord word) { return features_of(settings().cpu)[static_cast<size_t>(word)]; }

CpuidAnswer host_cpuid(uint32_t leaf, uint32_t subleaf = 0) {
  CpuidAnswer answer{};
  __cpuid_count(leaf, subleaf, answer.eax, answer.ebx, answer.ecx, answer.edx);
  return answer;
}

/// The host's answers, less the number of the core that was asked, and less what the engine cannot translate or save.
CpuidAnswer native_cpuid(uint32_t leaf, uint32_t subleaf) {
  constexpr uint32_t transactions = 1U << 4 | 1U << 11;
  constexpr uint32_t shadow_stack = 1U << 7;
  constexpr uint32_t branch_tracking_and_tiles = 1U << 20 | 1U << 22 | 1U << 24 | 1U << 25;
  CpuidAnswer answer = host_cpuid(leaf, subleaf);
  if (leaf == 1) answer.ebx &= 0x00ff'ffff;
  if (leaf == 0xb || leaf == 0x1f || leaf == 0x8000'0026) answer.edx = 0;
  if (leaf == 0x8000'001e) answer = {0, answer.ebx & 0xff00, 0, 0};
  if (leaf == 7 && subleaf == 0) {
    answer.ebx &= ~transactions;
    answer.ecx &= ~shadow_stack;
    answer.edx &= ~branch_tracking_and_tiles;
  }
  if (leaf == 7 && subleaf == 1) answer = {answer.eax & 0x1c30, 0, 0, 0};  // VNNI, BF16 and the fast string moves.
  return answer;
}

/// The models are one package of cores with a thread each. Their IDs take up a power of two.
uint32_t core_ids() { return std::bit_ceil(settings().cpus); }

CpuidAnswer feature_leaf() {
  constexpr uint32_t cache_line_size = 0x800;
  const uint32_t has_several_cores = settings().cpus > 1 ? 1U << 28 : 0;
  return {cpu_model().signature, core_ids() << 16 | cache_line_size, features(leaf_1_ecx),
          leaf_1_edx | has_several_cores};
}

/// The first level is the threads of a core, and the second those of the package.
CpuidAnswer topology_leaf(uint32_t level) {
  if (level > 1) return {0, 0, level & 0xff, 0};
  const uint32_t threads = level == 0 ? 1 : settings().cpus;
  return {static_cast<uint32_t>(std::bit_width(threads - 1)), threads, (level + 1) << 8 | level, 0};
}

CpuidAnswer cache_leaf(uint32_t subleaf) {
  const auto cache = [](uint32_t type, uint32_t level, uint32_t ways, uint32_t sets) {
    const uint32_t sharers = level == 3 ? core_ids() : 1;
    const uint32_t topology = (core_ids() - 1) << 26 | (sharers - 1) << 14;
    return CpuidAnswer{type | level << 5 | 0x100 | topology, (ways - 1) << 22 | 63, sets - 1, 0};
  };
  const std::array caches = {cache(1, 1, 8, 64), cache(2, 1, 8, 64), cache(3, 2, 8, cpu_model().level_2_sets),
                             cache(3, 3, 16, 8192)};
  return subleaf < caches.size() ? caches[subleaf] : CpuidAnswer{};
}

CpuidAnswer xsave_leaf(uint32_t subleaf) {
  // The size and offset of each part of the state.
  constexpr std::array<CpuidAnswer, 8> parts = {{{}, {}, {256, 576}, {}, {}, {64, 1088}, {512, 1152}, {1024, 1664}}};
  if (subleaf == 0) return {cpu_model().xcr0, cpu_model().xsave_bytes, cpu_model().xsave_bytes, 0};
  if (subleaf == 1)
    return {cpu_model().xsave_variants, (cpu_model().xsave_variants & bit_XSAVEC) != 0 ? 2432U : 0, 0, 0};
  return subleaf < parts.size() && (cpu_model().xcr0 >> subleaf & 1) != 0 ? parts[subleaf] : CpuidAnswer{};
}

CpuidAnswer brand_leaf(uint32_t part) {
  std::array<char, 48> brand{};
  const size_t maker = std::string_view("whittle ").copy(brand.data(), brand.size());
  cpu_model().name.copy(&brand[maker], brand.size() - maker);
  CpuidAnswer answer{};
  std::memcpy(&answer, &brand[part * sizeof answer], sizeof answer);
  return answer;
}

}  // namespace

uint64_t shown_xcr0() { return settings().cpu == CpuModel::native ? settings().host.vector_state : cpu_model().xcr0; }

CpuidAnswer shown_cpuid(uint32_t leaf, uint32_t subleaf) {
  if (settings().cpu == CpuModel::native) return native_cpuid(leaf, subleaf);
  if (leaf < 0x8000'0000 && leaf > cpu_model().highest_leaf) return {};
  switch (leaf) {
    case 0:
      return {cpu_model().highest_leaf, signature_INTEL_ebx, signature_INTEL_ecx, signature_INTEL_edx};
    case 1:
      return feature_leaf();
    case 2:
      return {0xff01, 0, 0, 0};  // Says that leaf 4 describes the caches.
    case 4:
      return cache_leaf(subleaf);
    case 7:
      return {0, subleaf == 0 ? features(leaf_7_ebx) : 0, 0, 0};
    case 0xb:
      return topology_leaf(subleaf);
    case 0xd:
      return xsave_leaf(subleaf);
    case 0x8000'0000:
      return {0x8000'0008, 0, 0, 0};
    case 0x8000'0001:
      return {0, 0, features(extended_ecx), extended_edx};
    case 0x8000'0002:
    case 0x8000'0003:
    case 0x8000'0004:
      return brand_leaf(leaf - 0x8000'0002);
    case 0x8000'0006:
      return {0, 0, (cpu_model().level_2_sets / 2) << 16 | 0x6040, 0};
    case 0x8000'0007:
      return {0, 0, 0, 0x100};  // The time-stamp counter's rate is constant.
    case 0x8000'0008:
      return {0x3027, 0, 0, 0};  // Addresses have 48 bits, and physical ones 39.
    default:
      return {};
  }
}

}  // namespace whittle::engine
