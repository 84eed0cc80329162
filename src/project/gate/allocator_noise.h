#pragma once

// A suite's benchmarks share one heap. So one that is added or removed leaves other holes in it, and the same calls of
// `malloc` and `free` cost a little more or less in those that follow.

#include "project/gate/noise.h"

namespace whittle {

constexpr std::string_view allocator_noise_source = "the heap, as benchmarks came or went";

/// The change in the C library's allocator, where a suite's benchmarks have come or gone and this one has run just the
/// same instructions outside the C library. Otherwise none.
Noise allocator_noise(const Sides<const Profile*>& suites, const Question& question);

}  // namespace whittle
