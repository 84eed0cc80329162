#include "x86/decoder.h"

#include <gtest/gtest.h>

#include <random>

#include "x86/describe.h"

namespace whittle::x86 {
namespace {

auto essentials(const Shape& shape) {
  return std::tuple(shape.length, shape.flow, shape.service, shape.flags_read, shape.flags_overwritten,
                    shape.registers_used, shape.overwritten, bool{shape.rip_relative}, bool{shape.may_fault},
                    bool{shape.plain}, shape.accesses[0].size);
}

// The decoder remembers shapes by their leading bytes, which is right only if the other bytes never matter.
TEST(Decoder, RemembersNothingThatDependsOnAnImmediateOrDisplacement) {
  constexpr std::array<uint8_t, 12> common = {0x0f, 0x48, 0x66, 0xf3, 0xc4, 0xc5, 0x62, 0x38, 0x3a, 0xff, 0x05, 0x24};
  std::mt19937 random(1);
  Decoder decoder;
  int decoded = 0;
  for (int round = 0; round < 300'000; ++round) {
    std::array<uint8_t, longest_instruction> bytes{};
    for (uint8_t& byte : bytes) byte = random() % 3 == 0 ? common[random() % common.size()] : random();
    const std::span<const uint8_t> visible =
        std::span(bytes).first(round % 8 == 0 ? random() % bytes.size() : bytes.size());
    const Shape* remembered = decoder.decode(visible);
    const std::optional<Shape> fresh = describe(visible);
    if (remembered != nullptr && !fresh) {
      // 3DNow! has its opcode where others have an immediate. An invalid one faults as it would natively.
      ASSERT_TRUE(remembered->may_fault) << testing::PrintToString(bytes);
      continue;
    }
    ASSERT_EQ(remembered != nullptr, fresh.has_value()) << testing::PrintToString(bytes);
    if (!fresh) continue;
    ASSERT_EQ(essentials(*remembered), essentials(*fresh)) << testing::PrintToString(bytes);
    ++decoded;
  }
  EXPECT_GT(decoded, 150'000);
}

}  // namespace
}  // namespace whittle::x86
