#pragma once

#include <cstdint>

namespace whittle::protocol {

/// Two builds of whittle with the same number give the same counts, so their stored results may be compared. It goes up
/// with any change to what is counted, to what a hermetic program sees, or to the schedule of its threads.
/// tests/cli/test_counting_rules.py fails until it does.
constexpr uint32_t counting_rules = 4;

}  // namespace whittle::protocol
