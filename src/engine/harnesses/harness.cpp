#include "engine/harnesses/harness.h"

#include <algorithm>

#include "base/invariant.h"

namespace whittle::harnesses {

std::string Guest::read_text(Address from, uint64_t size) {
  std::string text(std::min(size, protocol::max_case_name_bytes), '\0');
  if (!text.empty()) read_bytes(from, text.data(), text.size());
  return text;
}

std::span<const Description* const> descriptions() {
  // CodSpeed comes first, because its programs hold forks of the others.
  static constexpr std::array all_harnesses{
      &codspeed, &google_benchmark, &catch2, &criterion, &go, &pytest,
  };
  return all_harnesses;
}

const Description& description_of(protocol::Harness harness) {
  const auto found = std::ranges::find(descriptions(), harness, &Description::harness);
  if (found == descriptions().end()) invariant_broken("every harness has a description");
  return **found;
}

}  // namespace whittle::harnesses
