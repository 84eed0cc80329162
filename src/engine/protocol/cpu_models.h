#pragma once

// The processors that a program can be shown. Libraries choose their code by what `cpuid` says, so a count would
// otherwise depend on the host. This is the only list of the models and of their features.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace whittle::protocol {

/// Each has all the features of those before it. `native` is the host itself.
enum class CpuModel : uint8_t { v2, v3, v4, native };
constexpr CpuModel default_cpu_model = CpuModel::v3;

struct CpuModelRow {
  std::string_view name;
  uint32_t signature;  ///< Family, model and stepping.
  uint32_t highest_leaf;
  uint32_t xsave_variants;  ///< Bit 0 for `xsaveopt`, and bit 1 for `xsavec`.
  uint32_t xcr0;
  uint32_t xsave_bytes;
  uint32_t level_2_sets;
};

/// Like Nehalem, Haswell and Skylake-SP, with one core.
constexpr auto cpu_models = std::to_array<CpuModelRow>({
    {"x86-64-v2", 0x106a5, 0xb, 0b00, 0x03, 0, 512},
    {"x86-64-v3", 0x306c3, 0xd, 0b01, 0x07, 832, 512},
    {"x86-64-v4", 0x50654, 0xd, 0b11, 0xe7, 2688, 2048},
    {"native"},
});
static_assert(cpu_models.size() == static_cast<size_t>(CpuModel::native) + 1);

constexpr const CpuModelRow& row_of(CpuModel model) { return cpu_models[static_cast<size_t>(model)]; }

/// The words of `cpuid` in which the models differ.
enum class FeatureWord : uint8_t { leaf_1_ecx, leaf_7_ebx, extended_ecx };
using FeatureWords = std::array<uint32_t, 3>;

struct CpuFeature {
  std::string_view name;  ///< As in /proc/cpuinfo; empty for one that is not listed there.
  FeatureWord word;
  uint8_t bit;
  CpuModel first_model;

  [[nodiscard]] constexpr bool is_in(const FeatureWords& words) const {
    return (words[static_cast<size_t>(word)] >> bit & 1) != 0;
  }
};

/// In the order of /proc/cpuinfo.
constexpr auto cpu_features = [] {
  using enum FeatureWord;
  using enum CpuModel;
  return std::to_array<CpuFeature>({
      {"pni", leaf_1_ecx, 0, v2},       {"pclmulqdq", leaf_1_ecx, 1, v3}, {"ssse3", leaf_1_ecx, 9, v2},
      {"fma", leaf_1_ecx, 12, v3},      {"cx16", leaf_1_ecx, 13, v2},     {"sse4_1", leaf_1_ecx, 19, v2},
      {"sse4_2", leaf_1_ecx, 20, v2},   {"movbe", leaf_1_ecx, 22, v3},    {"popcnt", leaf_1_ecx, 23, v2},
      {"aes", leaf_1_ecx, 25, v3},      {"xsave", leaf_1_ecx, 26, v3},    {/* OSXSAVE */ "", leaf_1_ecx, 27, v3},
      {"avx", leaf_1_ecx, 28, v3},      {"f16c", leaf_1_ecx, 29, v3},     {"lahf_lm", extended_ecx, 0, v2},
      {"abm", extended_ecx, 5, v3},     {"bmi1", leaf_7_ebx, 3, v3},      {"avx2", leaf_7_ebx, 5, v3},
      {"bmi2", leaf_7_ebx, 8, v3},      {"avx512f", leaf_7_ebx, 16, v4},  {"avx512dq", leaf_7_ebx, 17, v4},
      {"adx", leaf_7_ebx, 19, v4},      {"avx512cd", leaf_7_ebx, 28, v4}, {"avx512bw", leaf_7_ebx, 30, v4},
      {"avx512vl", leaf_7_ebx, 31, v4},
  });
}();

constexpr FeatureWords features_of(CpuModel model) {
  FeatureWords words{};
  for (const CpuFeature& feature : cpu_features) {
    if (feature.first_model <= model) words[static_cast<size_t>(feature.word)] |= 1U << feature.bit;
  }
  return words;
}

/// What the machine can really do.
struct HostCpu {
  FeatureWords features{};
  uint64_t vector_state = 0;  ///< The parts that XSAVE handles and a signal frame keeps; 0 without XSAVE.

  [[nodiscard]] constexpr bool can_be(CpuModel model) const {
    constexpr uint64_t x87_and_sse = 3;
    if (model == CpuModel::native) return true;
    for (const CpuFeature& feature : cpu_features) {
      if (feature.first_model <= model && !feature.is_in(features)) return false;
    }
    return (row_of(model).xcr0 & ~(vector_state | x87_and_sse)) == 0;
  }

  /// The model itself, or else the best one below it. A host that fits none can only be itself.
  [[nodiscard]] constexpr CpuModel nearest_to(CpuModel wanted) const {
    for (int index = static_cast<int>(wanted); index >= 0; --index) {
      if (can_be(static_cast<CpuModel>(index))) return static_cast<CpuModel>(index);
    }
    return CpuModel::native;
  }

  bool operator==(const HostCpu&) const = default;
};

}  // namespace whittle::protocol
