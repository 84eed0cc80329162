#include "method.h"
#include "pagepack_strategies.h"

namespace pagepack {
namespace {

template <Compact* compact>
constexpr Method sorting{compact, &portable_slider, true, false};

constexpr Method scratch_buffer{compact_by_scratch_buffer, &portable_slider, false, true};

template <Compact* compact, const Slider* slider>
constexpr Method fast{compact, slider, true, true};

// Each instruction set implies those before it, so a CPU can run some prefix of this list.
constexpr Strategy all[] = {
    {"generic-qsort", &sorting<compact_by_generic_qsort>},
    {"small-record", &sorting<compact_by_small_record>},
    {"skip-moves", &sorting<compact_by_skipping_moves>},
    {"inlined-quicksort", &sorting<compact_by_inlined_quicksort>},
    {"insertion-sort", &sorting<compact_by_insertion_sort>},
    {"radix-sort", &sorting<compact_by_radix_sort>},
    {"bucket-sort", &sorting<compact_by_bucket_sort>},
    {"scratch-buffer", &scratch_buffer},
    {"portable", &fast<compact_portable, &portable_slider>},
#ifdef PAGEPACK_X86_64
    {"avx2", &fast<compact_avx2, &avx2_slider>},
    {"avx512", &fast<compact_avx512, &avx512_slider>},
#endif
};

// The compiler's runtime reads CPUID once, at load, so these are tests of bits in memory.
int instruction_sets_lacking() {
#ifdef PAGEPACK_X86_64
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2")) return 2;
  if (!__builtin_cpu_supports("avx512f")) return 1;
#endif
  return 0;
}

}  // namespace

std::span<const Strategy> strategies() { return {all, std::size(all) - instruction_sets_lacking()}; }

const Strategy* find_strategy(std::string_view name) {
  for (const Strategy& strategy : strategies()) {
    if (strategy.name == name) return &strategy;
  }
  return nullptr;
}

}  // namespace pagepack
